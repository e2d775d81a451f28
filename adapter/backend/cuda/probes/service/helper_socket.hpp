// These block, and so are for forked work. They refuse if the helper's end has closed.
#pragma once

#include <string>
#include <string_view>

#include "backend/cuda/probes/code/bytes.hpp"

namespace gpudap::backend::probes {

std::string receive(int connection, std::size_t size);
template <typename Record>
Record receive_record(int connection) {
    return record_at<Record>(receive(connection, sizeof(Record)), 0);
}
inline std::string receive_sized(int connection) {
    return receive(connection, receive_record<std::uint64_t>(connection));
}

void send_all(int connection, std::string_view bytes);
inline std::string with_size(std::string_view bytes) {
    return bytes_of(std::uint64_t{bytes.size()}).append(bytes);
}

}  // namespace gpudap::backend::probes
