# The wheel: the extension module, its stub, and the kiln command with the offload library.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE kiln_core)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
nanobind_add_stub(kiln_python_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core)

set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY DESTINATION kilnblas ${wheel})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION kilnblas ${wheel})
# Only inside the package can programs find the OpenCL loader that a manylinux wheel brings.
install(TARGETS kiln_command RUNTIME DESTINATION kilnblas/bin ${wheel})
install(TARGETS kiln_offload LIBRARY DESTINATION kilnblas/lib ${wheel})
install(PROGRAMS ${PROJECT_SOURCE_DIR}/packaging/kiln.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME kiln ${wheel})
install(FILES ${KILN_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/ocl-icd ${wheel})  # The loader's.
