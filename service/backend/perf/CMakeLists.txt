perfrec_layer(USES service/backend trace/merge
  LIBRARIES PkgConfig::bpf PkgConfig::traceevent PkgConfig::zstd)

# The eBPF programs, as the bytes of an object file. Its maps are described by its debug information.
find_program(BPF_CLANG clang REQUIRED)
set(bpf_object ${PROJECT_BINARY_DIR}/generated/packed_programs.o)
add_custom_command(
  OUTPUT ${bpf_object}
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -fdebug-compilation-dir=. -Wall -Werror -I.
    -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
    -c service/backend/perf/packed/programs.bpf.c -o ${bpf_object}
  COMMAND ${CMAKE_COMMAND} -DFILE=${bpf_object} -P cmake/embed-bytes.cmake
  BYPRODUCTS ${bpf_object}.inc
  DEPENDS packed/programs.bpf.c packed/format.h
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
add_custom_target(packed_programs DEPENDS ${bpf_object})
add_dependencies(perfrec_perf packed_programs)
target_include_directories(perfrec_perf PRIVATE ${PROJECT_BINARY_DIR}/generated)

# The names of this architecture's system calls, from the kernel's own headers.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -E -dM -include asm/unistd.h -x c++ /dev/null
  OUTPUT_VARIABLE macros
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" calls "${macros}")
list(SORT calls)
list(TRANSFORM calls REPLACE "#define __NR_(.+)" "{__NR_\\1, \"\\1\"},\n")
list(JOIN calls "" calls)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/system_call_names.inc CONTENT "${calls}")
