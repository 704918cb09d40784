cmake_minimum_required(VERSION 3.22)
project(lazix VERSION 0.1.0 DESCRIPTION "A lazy graph compiler for array indexing" LANGUAGES C)

set(tests_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
    set(tests_by_default ON)
endif()
option(LAZIX_TESTS "Build the unit tests, if Check is installed" ${tests_by_default})
option(LAZIX_PYTHON "Build the Python extension" OFF)
option(LAZIX_SHARED_LLVM "Link the shared libLLVM: quick to link, but slower to start and not private" OFF)
option(LAZIX_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)
set(LAZIX_FUZZ_LENGTH -runs=2000 CACHE STRING "The libFuzzer option that ends each fuzzer's run as a test")
set(LAZIX_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/LLVM.cmake)

# All of the library. The libraries, the command, the tests and the Python extension each link these objects.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM library_sources ${command_sources})
add_library(lazix_objects OBJECT ${library_sources})
target_include_directories(lazix_objects PUBLIC include PRIVATE src)
target_include_directories(lazix_objects SYSTEM PRIVATE ${llvm_include_directory})
target_compile_definitions(lazix_objects PRIVATE LAZIX_VERSION="${PROJECT_VERSION}")
set(system_libraries ${llvm_system_libraries} stdc++ m ${CMAKE_DL_LIBS} pthread)
target_link_libraries(lazix_objects PUBLIC ${llvm_archives} ${system_libraries})
target_link_options(lazix_objects INTERFACE LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)
include(cmake/Onnx.cmake)
include(cmake/Embed.cmake)

# The command without its main(), for the executable and for the Python package's `lazix` script.
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(lazix_command OBJECT ${command_sources})
target_include_directories(lazix_command PUBLIC include src)

if(LAZIX_PYTHON OR SKBUILD)
    add_subdirectory(python)
endif()
if(SKBUILD)
    return() # a wheel holds only what python/ installs
endif()

include(cmake/Libraries.cmake)

add_executable(lazix src/cli/main.c)
target_link_libraries(lazix PRIVATE lazix_command lazix_objects)
if(NOT LAZIX_SANITIZE)
    # Relocating LLVM's tables would be most of the command's start-up time.
    target_link_options(lazix PRIVATE -no-pie)
endif()

include(cmake/Install.cmake)

add_executable(demo EXCLUDE_FROM_ALL examples/demo/demo.c)
add_executable(bench_copies EXCLUDE_FROM_ALL bench/c/copies.c)
foreach(program demo bench_copies)
    target_link_libraries(${program} PRIVATE lazix_shared pthread)
endforeach()

if(LAZIX_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
