# Declares rnir::rnir and rnir::rnir_static, for the files in rnir_library_dir and rnir_include_dir.
set(rnir_shared_library "${rnir_library_dir}/${CMAKE_SHARED_LIBRARY_PREFIX}rnir_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(rnir_static_library "${rnir_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}rnir_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(MSVC)
  set(rnir_import_library "${rnir_library_dir}/rnir_c.dll.lib")
elseif(WIN32)
  set(rnir_shared_library "${rnir_library_dir}/rnir_c.dll")
  set(rnir_import_library "${rnir_library_dir}/librnir_c.dll.a")
endif()

if(WIN32)
  set(rnir_system_libraries advapi32 bcrypt dbghelp kernel32 ntdll userenv ws2_32)
else()
  set(rnir_system_libraries pthread m ${CMAKE_DL_LIBS})
endif()

if(NOT TARGET rnir::rnir)
  add_library(rnir::rnir SHARED IMPORTED GLOBAL)
  set_target_properties(rnir::rnir PROPERTIES
    IMPORTED_LOCATION "${rnir_shared_library}"
    IMPORTED_IMPLIB "${rnir_import_library}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${rnir_include_dir}")

  add_library(rnir::rnir_static STATIC IMPORTED GLOBAL)
  set_target_properties(rnir::rnir_static PROPERTIES
    IMPORTED_LOCATION "${rnir_static_library}"
    INTERFACE_INCLUDE_DIRECTORIES "${rnir_include_dir}"
    INTERFACE_LINK_LIBRARIES "${rnir_system_libraries}")
endif()
