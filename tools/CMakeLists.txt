find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)

# Inputs, references and calls into other BLAS libraries, for the command and the tests.
file(GLOB sources CONFIGURE_DEPENDS check/*.cpp)
add_library(kiln_check STATIC ${sources})
target_include_directories(kiln_check PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${FFI_INCLUDE_DIR})
target_link_libraries(kiln_check PUBLIC kiln_core ${FFI_LIBRARY} ${CMAKE_DL_LIBS})

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS kiln/*.cpp)
add_executable(kiln_command ${sources})
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_command PRIVATE kiln_check kiln_offload_core CLI11::CLI11 nlohmann_json::nlohmann_json)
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
add_dependencies(kiln_command kiln_offload)
