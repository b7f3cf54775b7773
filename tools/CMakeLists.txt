if(WIN32)
  set(FFI_INCLUDE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/check/win64)
else()
  find_path(FFI_INCLUDE_DIR ffi.h PATH_SUFFIXES ffi REQUIRED)
  find_library(FFI_LIBRARY NAMES libffi_pic.a ffi REQUIRED)  # With the archive, a package needs no libffi.
endif()

# Inputs, references and calls into other BLAS libraries, for the command and the tests.
file(GLOB sources CONFIGURE_DEPENDS check/*.cpp)
add_library(kiln_check STATIC ${sources} os/${KILN_SYSTEM}.cpp)
target_include_directories(kiln_check PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${FFI_INCLUDE_DIR})
target_link_libraries(kiln_check PUBLIC kiln_core ${FFI_LIBRARY} ${CMAKE_DL_LIBS})

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS kiln/*.cpp)
list(FILTER sources EXCLUDE REGEX "/run[.]cpp$")
add_executable(kiln_command ${sources})
carry_runtime(kiln_command)
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_command PRIVATE kiln_check CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(kiln_command PRIVATE kiln)
set(reproducer_files check/reference/problem.hpp check/reference/inputs.hpp check/reference/outputs.hpp
    check/reference/sampling.hpp ../src/runtime/retarget.hpp kiln/ktest/driver.hpp)
embed_text(kiln_command reproducer_files.inc ${reproducer_files})
embed_text(kiln_command python_side.inc kiln/python_side.py)
# Only checking results is hot, and CLI11 and the JSON library take long to optimise.
target_compile_options(kiln_command PRIVATE -O0)
set_source_files_properties(kiln/measure.cpp kiln/contestant.cpp PROPERTIES COMPILE_OPTIONS -O2)

# The command finds Kiln's libraries from its own place, so that an installed copy can move.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(kiln/own_library.cpp PROPERTIES COMPILE_DEFINITIONS KILN_BIN_TO_LIB="${bin_to_lib}")

if(KILN_HAS_OFFLOAD)
  target_sources(kiln_command PRIVATE kiln/run.cpp)
  set_source_files_properties(kiln/main.cpp PROPERTIES COMPILE_DEFINITIONS KILN_HAS_OFFLOAD)
  target_link_libraries(kiln_command PRIVATE kiln_offload_core)
  add_dependencies(kiln_command kiln_offload)
endif()
