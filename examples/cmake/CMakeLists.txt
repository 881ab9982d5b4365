# Compiles and optimizes shaders, and rebuilds one when a file that it includes changes.
#
#   cmake -S . -B build -G Ninja && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

find_program(RNIR rnir REQUIRED)

foreach(name fullscreen.vert tonemap.frag)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${name})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${RNIR} opt ${source} -D EXPOSURE=1.5 --strip -o ${output} --depfile ${output}.d
    DEPENDS ${source}
    DEPFILE ${output}.d
    VERBATIM)
  list(APPEND outputs ${output})
endforeach()

add_custom_target(shaders ALL DEPENDS ${outputs})
