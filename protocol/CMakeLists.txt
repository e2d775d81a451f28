add_library(protocol STATIC
  src/events.cpp
  src/framing.cpp
  src/message.cpp
  src/requests/breakpoints.cpp
  src/requests/execution.cpp
  src/requests/lifecycle.cpp
  src/requests/memory.cpp
  src/requests/sources.cpp
  src/requests/values.cpp
  src/types.cpp)
target_include_directories(protocol PUBLIC include)
target_link_libraries(protocol PUBLIC json_fields PRIVATE Boost::headers)
