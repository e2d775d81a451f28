// The compiler and the standard headers call these by name, and there is no libc to have them.
#include <cstddef>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's headers use reserved names.
extern "C" {

void* memmove(void* to, const void* from, std::size_t size) noexcept {
    auto* const target = static_cast<char*>(to);
    const auto* const source = static_cast<const char*>(from);
    for (std::size_t count = 0; count < size; ++count) {
        const std::size_t index = target < source ? count : size - 1 - count;
        target[index] = source[index];
    }
    return to;
}

void* memcpy(void* to, const void* from, std::size_t size) noexcept {
    return memmove(to, from, size);
}

void* memset(void* to, int byte, std::size_t size) noexcept {
    for (std::size_t index = 0; index < size; ++index) static_cast<char*>(to)[index] = static_cast<char>(byte);
    return to;
}

int memcmp(const void* left, const void* right, std::size_t size) noexcept {
    for (std::size_t index = 0; index < size; ++index) {
        const int difference =
            static_cast<const unsigned char*>(left)[index] - static_cast<const unsigned char*>(right)[index];
        if (difference != 0) return difference;
    }
    return 0;
}

std::size_t strlen(const char* text) noexcept {
    std::size_t size = 0;
    while (text[size] != '\0') ++size;
    return size;
}

// C++ declares two overloads under this name, so it is given by its symbol.
const void* find_byte(const void* bytes, int byte, std::size_t size) __asm__("memchr");
const void* find_byte(const void* bytes, int byte, std::size_t size) {
    for (const auto* at = static_cast<const char*>(bytes); size > 0; --size, ++at) {
        if (*at == static_cast<char>(byte)) return at;
    }
    return nullptr;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
