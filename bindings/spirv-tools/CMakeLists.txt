# libSPIRV-Tools-opt, made of rnir. docs/spirv-tools.md says how to use it.
cmake_minimum_required(VERSION 3.22)
project(rnir-spirv-tools LANGUAGES C CXX)

include(GNUInstallDirs)
find_package(SPIRV-Tools REQUIRED)
add_subdirectory(../../crates/rnir-c rnir-c)

add_library(objects OBJECT src/c_interface.cpp src/optimizer.cpp src/options.cpp src/tokens.cpp)
set_target_properties(objects PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(objects PRIVATE cxx_std_17)
target_compile_options(objects PRIVATE -Wall -Wextra)
target_link_libraries(objects PRIVATE SPIRV-Tools rnir::rnir_static)

# Both forms hold rnir itself, so that a user changes one library and adds none.
add_library(SPIRV-Tools-opt SHARED $<TARGET_OBJECTS:objects>)
target_link_libraries(SPIRV-Tools-opt PRIVATE rnir::rnir_static INTERFACE SPIRV-Tools)
target_link_options(SPIRV-Tools-opt PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL,--gc-sections>")

add_library(SPIRV-Tools-opt-static STATIC $<TARGET_OBJECTS:objects>)
set_target_properties(SPIRV-Tools-opt-static PROPERTIES OUTPUT_NAME SPIRV-Tools-opt)
target_link_libraries(SPIRV-Tools-opt-static INTERFACE SPIRV-Tools pthread m ${CMAKE_DL_LIBS})
add_custom_command(TARGET SPIRV-Tools-opt-static POST_BUILD
  # An `ar` with an older LLVM plugin would list no symbols for the objects that hold bitcode.
  COMMAND "${CMAKE_OBJCOPY}" --remove-section=.llvmbc --remove-section=.llvmcmd
    $<TARGET_FILE:rnir::rnir_static> $<TARGET_FILE:SPIRV-Tools-opt-static>
  COMMAND "${CMAKE_AR}" rs $<TARGET_FILE:SPIRV-Tools-opt-static> $<TARGET_OBJECTS:objects>
  COMMAND_EXPAND_LISTS VERBATIM)
# The archive is made again when rnir's changes.
get_target_property(rnir_archive rnir::rnir_static IMPORTED_LOCATION)
set_source_files_properties(src/options.cpp PROPERTIES OBJECT_DEPENDS "${rnir_archive}")

install(TARGETS SPIRV-Tools-opt SPIRV-Tools-opt-static)

# A user of the library, for the tests.
add_executable(client EXCLUDE_FROM_ALL tests/client.cpp)
target_compile_features(client PRIVATE cxx_std_17)
target_link_libraries(client PRIVATE SPIRV-Tools-opt-static)
