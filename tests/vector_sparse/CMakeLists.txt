# examples/vector-sparse on the CPU, under ASan. This folder comes first, so that its gpu/ headers are the ones found.
set(example ${PROJECT_SOURCE_DIR}/examples/vector-sparse)
set(sanitizers -fsanitize=address,alignment,bounds -fno-sanitize-recover=all)
add_executable(emulated_vector_sparse block.cpp kernels.cpp libraries.cpp runtime.cpp ${example}/study/main.cpp)
target_include_directories(emulated_vector_sparse PRIVATE . ${example} ${example}/..)
target_link_libraries(emulated_vector_sparse PRIVATE ext::cuda_headers ${CMAKE_DL_LIBS})
target_compile_options(emulated_vector_sparse PRIVATE ${sanitizers} -O1 -g1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_options(emulated_vector_sparse PRIVATE ${sanitizers})
set_source_files_properties(libraries.cpp ${example}/study/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
