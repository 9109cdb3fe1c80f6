if(NOT WARPSIGHT_HAS_CUDA)
  return()
endif()
file(GLOB left_out RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} counters/*.cpp graphs/*.cpp)
if(WARPSIGHT_HAS_COUNTERS)
  set(left_out no_counters.cpp)
endif()
warpsight_module(collector USES cubin format nvidia EXCLUDE entry.cpp ${left_out})
set(compilers ${CMAKE_CURRENT_SOURCE_DIR}/compilers)
set_source_files_properties(compilers/compiler_hooks.cpp PROPERTIES
  COMPILE_DEFINITIONS WARPSIGHT_COMPILERS_FOLDER="${compilers}"
  OBJECT_DEPENDS "${compilers}/hooks.py;${compilers}/origins.py")

# It lives inside other people's processes: it exports its entry points and nothing else, and is never unloaded.
add_library(warpsight_collector MODULE entry.cpp)
target_link_libraries(warpsight_collector PRIVATE ws_collector)
target_link_options(warpsight_collector PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete -Wl,-z,now)
set_target_properties(warpsight_collector PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS warpsight_collector LIBRARY DESTINATION lib/warpsight)
