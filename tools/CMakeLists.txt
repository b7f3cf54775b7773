find_path(FFI_INCLUDE_DIR ffi.h REQUIRED)
find_library(FFI_LIBRARY ffi REQUIRED)

# Inputs, references and calls into other BLAS libraries, for the command and the tests.
file(GLOB sources CONFIGURE_DEPENDS check/*.cpp)
add_library(kiln_check STATIC ${sources})
target_include_directories(kiln_check PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${FFI_INCLUDE_DIR})
target_link_libraries(kiln_check PUBLIC kiln_core ${FFI_LIBRARY} ${CMAKE_DL_LIBS})
