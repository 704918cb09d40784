# Writes to `output` a hash of the sources under `root` and of the LLVM that `llvm_config` belongs to.

file(GLOB_RECURSE sources "${root}/src/*" "${root}/include/*")
set(hashes "")
foreach(source IN LISTS sources llvm_config)
    file(SHA256 "${source}" hash)
    string(APPEND hashes ${hash})
endforeach()
string(SHA256 identity ${hashes})
file(WRITE "${output}" "#include \"base/embedded.h\"\nconst char build_identity[] = \"${identity}\";\n")
