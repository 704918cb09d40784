# Writes to `output` a struct embedded called `name`, with the bytes of `input`, or none if that is empty.

set(bytes "")
if(input)
    file(READ "${input}" bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
endif()
file(WRITE "${output}" "#include \"base/embedded.h\"
static const char bytes[] = \"${bytes}\";
const struct embedded ${name} = {bytes, sizeof bytes - 1};
")
