// The helper's own calls go to the driver's exported functions, whose arguments never change under one name. The
// debugger tells the user of any that fails, so none is made just to see whether it would.
#pragma once

#include <link.h>

#include <string_view>

#include "backend/helper/system.hpp"

namespace gpudap::backend::helper {

/// This is a `CUresult`.
using Result = int;
inline constexpr Result success = 0;

/// No function takes more arguments than `cuLaunchKernel`, and one that takes fewer ignores the rest.
using Arguments = std::array<Word, 11>;
Result call_with(Word function, const Arguments& arguments);

void use_driver(const link_map& library);
/// The result is 0 if the driver lacks it.
Word find_driver_function(std::string_view name);
/// Drivers have all that the helper calls since CUDA 12.4.
bool is_driver_new_enough();

template <std::size_t Size>
struct FunctionName {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a literal is one.
    constexpr FunctionName(const char (&literal)[Size]) { std::copy_n(literal, Size, text.data()); }
    std::array<char, Size> text{};
};

/// The result says whether the call succeeded.
template <FunctionName Name, typename... Values>
bool driver(Values... values) {
    static Word function = 0;
    if (function == 0) function = find_driver_function(Name.text.data());
    return function != 0 && call_with(function, {as_word(values)...}) == success;
}

/// This calls a function whose first argument points to its result, and gives 0 if that fails.
template <FunctionName Name, typename... Values>
Word ask_driver(Values... values) {
    Word answer = 0;
    return driver<Name>(&answer, values...) ? answer : 0;
}

inline Word current_context() {
    return ask_driver<"cuCtxGetCurrent">();
}
inline int current_device() {
    return current_context() != 0 ? static_cast<int>(ask_driver<"cuCtxGetDevice">()) : -1;
}
bool is_capturing(Word stream);

/// While this lives, the helper's calls do not spoil a graph that another thread is capturing.
class RelaxedCapture {
public:
    RelaxedCapture() { driver<"cuThreadExchangeStreamCaptureMode">(&mode_); }
    RelaxedCapture(const RelaxedCapture&) = delete;
    RelaxedCapture& operator=(const RelaxedCapture&) = delete;
    ~RelaxedCapture() { driver<"cuThreadExchangeStreamCaptureMode">(&mode_); }

private:
    int mode_ = 2;
};

/// A call is one that the program makes to the driver, on its way there.
struct Call {
    Word function = 0;
    Arguments arguments{};
    /// The null stream then means the thread's own, and else the legacy one.
    bool uses_threads_stream = false;

    Result forward() const { return call_with(function, arguments); }
    /// This reads what an argument points to.
    Word word_behind(std::size_t index) const { return *as_pointer<Word>(arguments[index]); }
    /// This names a stream in a way that means the same to every function.
    Word unambiguous(Word stream) const {
        constexpr Word legacy = 1;
        constexpr Word threads_own = 2;
        if (stream != 0) return stream;
        return uses_threads_stream ? threads_own : legacy;
    }
};

}  // namespace gpudap::backend::helper
