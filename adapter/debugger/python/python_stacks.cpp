#include "debugger/python/python_stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "backend/labelled_text.hpp"
#include "base/error.hpp"
#include "base/text_lines.hpp"
#include "debugger/python/layout.hpp"
#include "debugger/python/line_table.hpp"
#include "mi/commands.hpp"
#include "mi/machine.hpp"

namespace gpudap::debugger {
namespace {

// Memory that is being changed, or has been damaged, may hold lists with no end and sizes beyond all reason.
constexpr std::size_t most_python_frames = 1000;
constexpr std::size_t most_thread_states = 4096;
constexpr std::size_t longest_python_text = 4096;
constexpr std::size_t largest_line_table = std::size_t{1} << 20;

/// The result is 0 if the bytes end too soon.
template <typename Number = std::uint64_t>
Number member_of(std::string_view bytes, std::size_t offset) {
    Number number = 0;
    if (offset < bytes.size() && bytes.size() - offset >= sizeof number)
        std::memcpy(&number, &bytes[offset], sizeof number);
    return number;
}

class FrameReader {
public:
    FrameReader(Selection& selection, mi::ThreadId thread) : selection_(selection), context_{thread} {}

    Task<PythonStacks::Stack> read() {
        PythonStacks::Stack stack;
        const std::uint64_t runtime = co_await evaluate("(unsigned long)&_PyRuntime");
        if (runtime == 0) co_return stack;
        const int version = co_await minor_version();
        const std::string header = co_await bytes_at(runtime, python::runtime_header_size);
        const std::optional<python::Layout> layout = python::layout_of(version, header);
        if (!layout) {
            stack.trouble = "Python's frames can be read only in CPython 3.10 to 3.15";
            co_return stack;
        }
        layout_ = *layout;
        const std::uint64_t state = co_await find_thread_state(runtime);
        std::uint64_t frame = 0;
        if (state != 0) frame = co_await word_at(state + layout_.current_frame);
        if (frame != 0 && layout_.frame_in_record)
            frame = co_await word_at(frame + layout_.frame_in_record.value_or(0));
        for (std::size_t count = 0; frame != 0 && count < most_python_frames; ++count)
            frame = co_await add_frame(frame, stack.frames);
        co_return stack;
    }

private:
    struct Code {
        std::string name;
        std::string file;
        std::string line_table;
        int first_line = 0;
    };

    Task<std::uint64_t> evaluate(std::string expression) {
        const link::Reply reply = co_await selection_.read(context_, mi::commands::evaluate(expression));
        const std::string& text = reply.record.results["value"].text();
        co_return mi::to_number<std::uint64_t>(text, text.starts_with("0x") ? 16 : 10).value_or(0);
    }

    Task<std::string> bytes_at(std::uint64_t address, std::size_t size) {
        if (address == 0 || size == 0) co_return std::string();
        const link::Reply reply = co_await selection_.read(context_, mi::commands::read_memory(address, size));
        co_return mi::read_memory_bytes(reply.record.results);
    }

    Task<std::uint64_t> word_at(std::uint64_t address) {
        const std::string bytes = co_await bytes_at(address, 8);
        co_return member_of(bytes, 0);
    }

    /// 3.10 is the last version with no `Py_Version`, and the first with `Py_NewRef`.
    Task<int> minor_version() {
        const std::uint64_t version = co_await evaluate("*(unsigned long*)&Py_Version");
        if (version != 0) co_return static_cast<int>((version >> 16) & 0xff);
        const std::uint64_t function = co_await evaluate("(unsigned long)&Py_NewRef");
        co_return function != 0 ? 10 : 0;
    }

    /// On x86-64, a `pthread_t` is in a register. Elsewhere the debugger knows it only through libthread_db.
    Task<std::uint64_t> thread_id() {
        const std::uint64_t in_register = co_await evaluate("(unsigned long)$fs_base");
        if (in_register != 0) co_return in_register;
        const link::Reply reply =
            co_await selection_.read(context_, mi::commands::describe_thread(std::get<mi::ThreadId>(context_.thread)));
        for (const mi::Thread& thread : mi::read_threads(reply.record.results))
            co_return mi::to_number<std::uint64_t>(backend::text_between(thread.target_id, "Thread 0x", " "), 16)
                .value_or(0);
        co_return 0;
    }

    Task<std::uint64_t> find_thread_state(std::uint64_t runtime) {
        const std::uint64_t wanted = co_await thread_id();
        std::size_t seen = 0;
        std::uint64_t interpreter = co_await word_at(runtime + layout_.first_interpreter);
        while (interpreter != 0 && ++seen < most_thread_states) {
            std::uint64_t state = co_await word_at(interpreter + layout_.first_thread);
            while (state != 0 && ++seen < most_thread_states) {
                const std::string bytes =
                    co_await bytes_at(state, std::min(layout_.thread_id, longest_python_text) + 8);
                if (member_of(bytes, layout_.thread_id) == wanted && member_of(bytes, layout_.current_frame) != 0)
                    co_return state;
                state = member_of(bytes, layout_.next_thread);
            }
            interpreter = co_await word_at(interpreter + layout_.next_interpreter);
        }
        co_return 0;
    }

    Task<std::string> text_at(std::uint64_t address) {
        const std::string header = co_await bytes_at(address, std::min(layout_.ascii_text, longest_python_text));
        const std::uint32_t state =
            member_of<std::uint32_t>(header, layout_.text_state) >> (layout_.has_copies ? 8 : 2);
        const std::size_t width = state & 7;
        const bool is_ascii = (state & 0x10) != 0;
        const std::size_t length = std::min(member_of(header, layout_.text_length), longest_python_text);
        if (width == 0 || width > sizeof(char32_t)) co_return std::string();
        const std::size_t more_header = layout_.minor_version < 12 ? 24 : 16;
        const std::string units =
            co_await bytes_at(address + layout_.ascii_text + (is_ascii ? 0 : more_header), length * width);
        std::u32string letters(units.size() / width, 0);
        for (std::size_t index = 0; index < letters.size(); ++index)
            std::memcpy(&letters[index], &units[index * width], width);
        co_return utf8_of(letters);
    }

    Task<Code> code_at(std::uint64_t address) {
        if (const auto known = codes_.find(address); known != codes_.end()) co_return known->second;
        const std::string bytes =
            co_await bytes_at(address, std::min(std::max(layout_.line_table, layout_.name), longest_python_text) + 8);
        Code code{.first_line = member_of<int>(bytes, layout_.first_line)};
        code.name = co_await text_at(member_of(bytes, layout_.name));
        code.file = co_await text_at(member_of(bytes, layout_.file));
        const std::uint64_t table = member_of(bytes, layout_.line_table);
        const std::uint64_t size = co_await word_at(table + layout_.bytes_size);
        code.line_table = co_await bytes_at(table + layout_.bytes_content, std::min(size, largest_line_table));
        co_return codes_[address] = code;
    }

    Task<std::int64_t> offset_in_bytecode(std::string frame, std::uint64_t code) {
        if (layout_.minor_version == 10) co_return std::int64_t{2} * member_of<int>(frame, layout_.instruction);
        std::uint64_t start = code + layout_.bytecode;
        if (layout_.has_copies) {
            const std::uint64_t copies = co_await word_at(code + layout_.copies);
            start = co_await word_at(copies +
                                     (8 * (std::uint64_t{1} + member_of<std::uint32_t>(frame, layout_.copy_index))));
        }
        co_return static_cast<std::int64_t>(member_of(frame, layout_.instruction) - start);
    }

    /// The result is the address of its caller.
    Task<std::uint64_t> add_frame(std::uint64_t address, std::vector<PythonFrame>& frames) {
        constexpr std::uint8_t first_owner_in_c = 3;
        const std::size_t size = std::max({layout_.instruction + 8, layout_.owner + 1, layout_.copy_index + 4});
        const std::string frame = co_await bytes_at(address, std::min(size, longest_python_text));
        const auto owner = member_of<std::uint8_t>(frame, layout_.owner);
        // Since 3.12, each call of the loop adds a frame of its own, with no code.
        if (layout_.minor_version >= 12 && owner >= first_owner_in_c) {
            if (!frames.empty()) frames.back().was_called_from_c = true;
            co_return member_of(frame, layout_.caller);
        }
        // The low bits of a reference are tags.
        const std::uint64_t place = member_of(frame, layout_.code) & ~std::uint64_t{7};
        const Code code = co_await code_at(place);
        const std::int64_t offset = co_await offset_in_bytecode(frame, place);
        const int line = python::line_at(layout_.minor_version, code.line_table, code.first_line, offset);
        const bool is_entry = layout_.minor_version == 10 || (layout_.minor_version == 11 && owner != 0);
        if (!code.name.empty() && code.file != "<shim>" && !code.file.empty())
            frames.push_back({code.name, {code.file, std::max(line, 1)}, is_entry});
        co_return member_of(frame, layout_.caller);
    }

    Selection& selection_;
    Context context_;
    python::Layout layout_;
    std::map<std::uint64_t, Code> codes_;
};

}  // namespace

bool PythonFrame::is_users() const {
    return !source.file.starts_with('<') && !backend::mentions_any(source.file, {"/site-packages/", "/dist-packages/",
                                                                                 "/lib/python3", "/lib64/python3"});
}

Task<PythonStacks::Stack> PythonStacks::stack(mi::ThreadId thread) {
    if (const auto known = stacks_.find(thread); known != stacks_.end()) co_return known->second;
    Stack stack;
    try {
        FrameReader reader(selection_, thread);
        stack = co_await reader.read();
    } catch (const Error& error) {
        if (error.id() != ErrorId::not_recorded) throw;
    }
    co_return stacks_[thread] = stack;
}

bool is_interpreters_function(std::string_view name) {
    return name.starts_with("_Py") || name.starts_with("Py") || name.starts_with("_TAIL_CALL_");
}

}  // namespace gpudap::debugger
