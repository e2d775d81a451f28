#include "support/background.hpp"

#include <poll.h>

#include <array>
#include <stdexcept>

namespace gpudap::test {
namespace {

std::vector<std::string> with_joined_output(const std::vector<std::string>& arguments) {
    std::vector<std::string> line{"/bin/sh", "-c", R"(exec "$@" 2>&1)", "sh"};
    line.insert(line.end(), arguments.begin(), arguments.end());
    return line;
}

}  // namespace

Background::Background(const std::vector<std::string>& arguments)
    : process_(with_joined_output(arguments), {}), input_(process_.take_input()), output_(process_.take_output()) {}

void Background::type(const std::string& text) {
    if (::write(input_.get(), text.data(), text.size()) < 0) throw std::runtime_error("It has stopped reading");
}

void Background::read_more(const std::string& waiting_for) {
    constexpr int patience_milliseconds = 30'000;
    pollfd readable{output_.get(), POLLIN, 0};
    std::array<char, 4096> buffer{};
    const ssize_t size =
        ::poll(&readable, 1, patience_milliseconds) > 0 ? ::read(output_.get(), buffer.data(), buffer.size()) : 0;
    if (size <= 0) throw std::runtime_error("No '" + waiting_for + "' came, only: " + text_);
    text_.append(buffer.data(), static_cast<std::size_t>(size));
}

const std::string& Background::wait_for(const std::string& part) {
    while (text_.find(part) == std::string::npos) read_more(part);
    return text_;
}

std::string Background::rest_of_line(const std::string& part) {
    const std::size_t start = wait_for(part).find(part) + part.size();
    while (text_.find('\n', start) == std::string::npos) read_more("end of line");
    return text_.substr(start, text_.find('\n', start) - start);
}

}  // namespace gpudap::test
