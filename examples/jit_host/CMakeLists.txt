# A program that compiles while it runs. Build it against an installed lazix:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/jit_host
cmake_minimum_required(VERSION 3.22)
project(jit_host LANGUAGES C)

find_package(lazix REQUIRED)
add_executable(jit_host main.c)
target_link_libraries(jit_host PRIVATE lazix::lazix)
