# Builds the C library with Cargo, and installs it with a CMake package and a pkg-config file.
cmake_minimum_required(VERSION 3.22)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(rnir VERSION ${version} LANGUAGES C)

set(RNIR_LIBRARY_DIR "" CACHE PATH "A folder in which Cargo has already built rnir-c")

if(RNIR_LIBRARY_DIR)
  set(rnir_library_dir "${RNIR_LIBRARY_DIR}")
elseif(CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(profile dev)
  set(rnir_library_dir "${PROJECT_BINARY_DIR}/cargo/debug")
else()
  set(profile release)
  set(rnir_library_dir "${PROJECT_BINARY_DIR}/cargo/release")
endif()

set(rnir_include_dir "${PROJECT_SOURCE_DIR}/include")
include(cmake/rnirTargets.cmake)

if(NOT RNIR_LIBRARY_DIR)
  find_program(CARGO cargo REQUIRED)
  add_custom_target(rnir-cargo ALL
    COMMAND "${CARGO}" build --locked --package rnir-c --profile ${profile} --target-dir "${PROJECT_BINARY_DIR}/cargo"
    BYPRODUCTS "${rnir_shared_library}" "${rnir_static_library}" ${rnir_import_library}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
  add_dependencies(rnir::rnir rnir-cargo)
  add_dependencies(rnir::rnir_static rnir-cargo)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(CMakePackageConfigHelpers)
  include(GNUInstallDirs)
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rnir")
  configure_package_config_file(cmake/rnirConfig.cmake.in rnirConfig.cmake
    INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
  write_basic_package_version_file(rnirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(cmake/rnir.pc.in rnir.pc @ONLY)

  install(FILES include/rnir.h TYPE INCLUDE)
  install(FILES "${rnir_shared_library}" "${rnir_static_library}" ${rnir_import_library} TYPE LIB)
  install(FILES "${PROJECT_BINARY_DIR}/rnir.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  install(FILES cmake/rnirTargets.cmake "${PROJECT_BINARY_DIR}/rnirConfig.cmake"
    "${PROJECT_BINARY_DIR}/rnirConfigVersion.cmake" DESTINATION "${package_dir}")
endif()
