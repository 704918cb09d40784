add_custom_target(test_programs)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
    pkg_check_modules(check QUIET IMPORTED_TARGET check)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
if(check_FOUND)
    # The library as one object, whose allocations (but not LLVM's) unit/allocation.c can fail.
    set(renames malloc calloc realloc strndup mmap)
    list(TRANSFORM renames REPLACE ".+" "--redefine-sym=\\0=failing_\\0")
    add_custom_command(
        OUTPUT tested.o
        COMMAND ${CMAKE_LINKER} -r -o tested.o $<TARGET_OBJECTS:lazix_objects>
        COMMAND ${CMAKE_OBJCOPY} ${renames} tested.o
        DEPENDS lazix_objects $<TARGET_OBJECTS:lazix_objects>
        COMMAND_EXPAND_LISTS VERBATIM)
    add_executable(unit_tests ${unit_sources} ${CMAKE_CURRENT_BINARY_DIR}/tested.o)
    target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    if(LAZIX_SANITIZE)
        target_compile_definitions(unit_tests PRIVATE LAZIX_SANITIZED)
    endif()
    target_link_libraries(unit_tests PRIVATE $<TARGET_PROPERTY:lazix_objects,INTERFACE_LINK_LIBRARIES> PkgConfig::check)
    target_link_options(unit_tests PRIVATE LINKER:--gc-sections)
    add_dependencies(test_programs unit_tests)
    add_test(NAME unit COMMAND unit_tests)
else()
    message(STATUS "The unit tests are left out: they need the packages check and pkg-config")
endif()

# Builds without LAZIX_FUZZ only compile the fuzzers, so that they are linted.
foreach(name npy onnx text)
    if(LAZIX_FUZZ)
        add_executable(fuzz_${name} fuzz/${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(test_programs fuzz_${name})
    else()
        add_library(fuzz_${name} OBJECT fuzz/${name}.c)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE lazix_command lazix_objects)
endforeach()

function(add_fuzz_test name fuzzer seeds)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    add_test(NAME fuzz_${name} COMMAND ${fuzzer} -seed=1 ${LAZIX_FUZZ_LENGTH} -max_len=4096 -timeout=120
                                       corpus/${name} ${seeds})
    set_tests_properties(fuzz_${name} PROPERTIES FIXTURES_REQUIRED seeds)
endfunction()

if(LAZIX_FUZZ)
    add_test(NAME write_seeds COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/write_seeds.py seeds)
    set_tests_properties(write_seeds PROPERTIES FIXTURES_SETUP seeds)
    add_fuzz_test(source fuzz_text seeds/source)
    add_fuzz_test(graph fuzz_text seeds/graph)
    add_fuzz_test(npy fuzz_npy ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/npy)
    add_fuzz_test(onnx fuzz_onnx ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/onnx)
endif()

# Stands in for NVIDIA's driver, when its folder is on LD_LIBRARY_PATH.
file(GLOB simulator_sources CONFIGURE_DEPENDS simulator/*.c)
add_library(simulator SHARED ${simulator_sources})
target_link_libraries(simulator PRIVATE m pthread)
target_compile_options(simulator PRIVATE -frounding-math)
set_target_properties(simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
