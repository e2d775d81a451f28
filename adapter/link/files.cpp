#include "link/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "link/descriptor.hpp"

namespace gpudap::link {

namespace fs = std::filesystem;

std::optional<std::string> read_file(const std::string& path, std::size_t limit) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) return std::nullopt;
    std::ifstream file(path, std::ios::binary);
    std::string content(std::min<std::uintmax_t>(size, limit), '\0');
    if (!file.read(content.data(), static_cast<std::streamsize>(content.size()))) return std::nullopt;
    return content;
}

std::string why_unreadable(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found) return "there is no such file";
    if (error) return error.message();
    if (fs::is_directory(status)) return "it is a folder";
    return fs::is_regular_file(status) ? "you may not read it" : "it is not a regular file";
}

std::string_view as_utf8(std::string_view text, const std::string& name, ErrorId id) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw Error(id, name + " has been saved as UTF-16. Save it as UTF-8.");
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

PrivateFolder::PrivateFolder() {
    std::error_code error;
    const fs::path parent = fs::canonical(fs::temp_directory_path(error), error);
    path_ = (error ? "/tmp" : parent) / "gpu-dap-XXXXXX";
    if (::mkdtemp(path_.data()) == nullptr)
        throw Error(ErrorId::launch_failed,
                    "Cannot make the folder " + path_ + ": " + system_message() + ". Set TMPDIR.");
}

PrivateFolder::~PrivateFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace gpudap::link
