# The extension lazix._core. With this folder of the build on PYTHONPATH, `import lazix` works without installing.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# The distributions' dlpack.h is too old, so it comes from a Python package. Nothing else of that package is used.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('tvm_ffi').origin)"
                OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
cmake_path(GET tvm_ffi PARENT_PATH tvm_ffi)
find_path(LAZIX_DLPACK_INCLUDE dlpack/dlpack.h PATHS ${tvm_ffi}/include NO_DEFAULT_PATH NO_CACHE)
if(NOT LAZIX_DLPACK_INCLUDE)
    message(FATAL_ERROR "The extension needs DLPack's header:\n  ${Python_EXECUTABLE} -m pip install apache-tvm-ffi")
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(_core MODULE ${extension_sources})
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030b0000)
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS} ${LAZIX_DLPACK_INCLUDE})
target_link_libraries(_core PRIVATE lazix_command lazix_objects)
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A small call is a few dozen nanoseconds, of which calls through the PLT and to memset would be a good part.
target_compile_options(_core PRIVATE -fno-plt $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
set_target_properties(_core PROPERTIES SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lazix)

if(SKBUILD)
    install(TARGETS _core DESTINATION lazix)
    return()
endif()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lazix)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lazix/[a-z]* lazix/_*.py lazix/_*.pyi)
foreach(name ${package_files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
endforeach()
