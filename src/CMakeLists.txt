# Each layer sees its own folder and those of the layers before it, through a link to each, so an include
# that points the wrong way does not compile.
set(previous_layer "")
set(layer_objects "")
foreach(layer model emit tile kernels plan runtime blas)
  set(include_root ${CMAKE_CURRENT_SOURCE_DIR})
  if(NOT CMAKE_HOST_WIN32)  # There, making a link is a privilege.
    set(include_root ${PROJECT_BINARY_DIR}/layers/${layer})
    file(MAKE_DIRECTORY ${include_root})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${layer} ${include_root}/${layer} SYMBOLIC)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/runtime/os/[^/]*$")
  add_library(kiln_${layer} OBJECT ${sources})
  target_include_directories(kiln_${layer} PUBLIC ${include_root})
  target_link_libraries(kiln_${layer} PUBLIC ${previous_layer})
  target_compile_definitions(kiln_${layer} PRIVATE $<$<PLATFORM_ID:Windows>:KILN_EXPORTING>)
  list(APPEND layer_objects $<TARGET_OBJECTS:kiln_${layer}>)
  set(previous_layer kiln_${layer})
endforeach()
target_include_directories(kiln_model PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(kiln_model SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
target_sources(kiln_runtime PRIVATE runtime/os/${KILN_SYSTEM}.cpp)
target_compile_definitions(kiln_runtime PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(kiln_runtime PUBLIC OpenCL::OpenCL Threads::Threads)

file(GLOB tables CONFIGURE_DEPENDS plan/tables/*.txt)
embed_text(kiln_plan tuning_tables.inc ${tables})
set_source_files_properties(runtime/probe.cpp runtime/program.cpp
                            PROPERTIES COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")

# The generator runs once for each kernel, so it is built for size, which also compiles faster.
foreach(layer emit tile kernels)
  target_compile_options(kiln_${layer} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# Every layer with its headers, for the adapters, the tools and the tests.
add_library(kiln_core STATIC ${layer_objects})
target_link_libraries(kiln_core INTERFACE kiln_blas)
if(WIN32)
  # Whatever is linked with these objects would otherwise export Kiln's interface as its own.
  add_custom_command(TARGET kiln_core POST_BUILD VERBATIM
                     COMMAND ${CMAKE_OBJCOPY} --remove-section=.drectve $<TARGET_FILE:kiln_core>)
endif()

add_library(kiln SHARED ${layer_objects})
add_library(Kiln::kiln ALIAS kiln)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
export_only(kiln _ZN4kiln* _ZNK4kiln* _ZT?N4kiln*)
# It throws to its callers, so it must share their C++ library. Only what that lacks comes from the compiler's.
set(KILN_SYSTEM_LIBSTDCXX "" CACHE FILEPATH "With KILN_PORTABLE, the C++ library of the machines that get libkiln.so")
target_link_libraries(kiln PRIVATE ${KILN_SYSTEM_LIBSTDCXX})
# Kernels and scratch memory are never released at unloading, so a library that is loaded again must find them.
# On Windows the library pins itself, and macOS never unloads one that has thread-local variables.
if(NOT WIN32 AND NOT APPLE)
  target_link_options(kiln PRIVATE LINKER:-z,nodelete)
  target_link_options(kiln_core INTERFACE LINKER:-z,nodelete)
endif()
target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kiln PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
