add_library(json_fields STATIC src/field.cpp src/text.cpp)
target_include_directories(json_fields PUBLIC include)
target_link_libraries(json_fields PUBLIC nlohmann_json::nlohmann_json)
