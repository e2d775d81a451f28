// The helper and the follower link no library. A second libc in the program would be what the debugger finds under
// `malloc` or `errno`.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace gpudap::backend::helper {

/// Every argument of the kernel and of the driver fits in a word.
using Word = std::uint64_t;

template <typename Value>
Word as_word(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
        return reinterpret_cast<Word>(value);
    } else {
        return static_cast<Word>(value);
    }
}

template <typename Pointee>
Pointee* as_pointer(Word word) {
    return reinterpret_cast<Pointee*>(word);  // NOLINT(performance-no-int-to-ptr): the word was a pointer.
}

/// A failure gives the negative of its error number.
long system_call_with(long number, const std::array<Word, 6>& arguments);
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
    return system_call_with(number, {as_word(arguments)...});
}

/// These give no bytes if they fail. A file is mapped privately, with a NUL after it.
std::span<char> allocate(std::size_t size);
std::span<char> map_file(const char* path);
void release(std::span<const char> bytes);

/// This opens a file of /proc for reading, whose path has a number between its two parts.
long open_numbered_file(std::string_view before, long number, std::string_view after);

/// This gives false if it has waited for about so long in vain. It counts its looks, so a halt takes none of the time.
bool wait_a_moment(int& looks, int most_milliseconds);

/// This holds the one lock on all that the helper remembers.
class Locked {
public:
    Locked();
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked();
};

/// Its items stay in place until one is removed. Pages that no item has touched take no memory.
template <typename Item, std::size_t Capacity>
class FixedList {
public:
    Item* begin() { return items_.data(); }
    /// A list in shared memory is within reach of the program's wild writes.
    Item* end() { return items_.data() + std::min(size_, Capacity); }
    bool is_empty() const { return size_ == 0; }

    /// The result is null if the list is full.
    Item* add(const Item& item) { return size_ >= Capacity ? nullptr : &(items_[size_++] = item); }
    void clear() { size_ = 0; }
    template <typename Test>
    Item* find(const Test& test) {
        Item* const found = std::find_if(begin(), end(), test);
        return found != end() ? found : nullptr;
    }
    template <typename Test>
    void remove(const Test& test) {
        size_ = static_cast<std::size_t>(std::remove_if(begin(), end(), test) - begin());
    }

private:
    std::array<Item, Capacity> items_{};
    std::size_t size_ = 0;
};

}  // namespace gpudap::backend::helper
