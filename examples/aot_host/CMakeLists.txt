# A program whose pipeline is compiled when it is built, so that it needs neither lazix nor LLVM to run:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/aot_host
cmake_minimum_required(VERSION 3.22)
project(aot_host LANGUAGES C)

find_package(lazix REQUIRED)
add_executable(aot_host main.c)
lazix_add_pipeline(aot_host tokens.lx)
