# Adds to lazix_objects the ONNX messages, generated from the packaged onnx.proto, and protobuf-c's runtime. That is
# linked statically, so that nothing built here needs it installed.

find_program(LAZIX_PROTOC_C protoc-c)
find_file(LAZIX_ONNX_PROTO onnx/onnx.proto)
find_library(LAZIX_PROTOBUF_C libprotobuf-c.a)
if(NOT LAZIX_PROTOC_C OR NOT LAZIX_ONNX_PROTO OR NOT LAZIX_PROTOBUF_C)
    message(FATAL_ERROR "lazix needs protobuf-c and onnx.proto. On Debian or Ubuntu:\n"
                        "  sudo apt install libprotobuf-c-dev protobuf-c-compiler libonnx-dev")
endif()

# Generated while configuring, so that clang-tidy finds the header before anything is built.
set(onnx_directory ${PROJECT_BINARY_DIR}/onnx)
file(MAKE_DIRECTORY ${onnx_directory})
cmake_path(GET LAZIX_ONNX_PROTO PARENT_PATH proto_directory)
if(${LAZIX_ONNX_PROTO} IS_NEWER_THAN ${onnx_directory}/onnx.pb-c.c)
    execute_process(COMMAND ${LAZIX_PROTOC_C} --c_out=${onnx_directory} --proto_path=${proto_directory} onnx.proto
                    COMMAND_ERROR_IS_FATAL ANY)
endif()

target_sources(lazix_objects PRIVATE ${onnx_directory}/onnx.pb-c.c)
target_include_directories(lazix_objects SYSTEM PRIVATE ${onnx_directory})
target_link_libraries(lazix_objects PUBLIC ${LAZIX_PROTOBUF_C})
