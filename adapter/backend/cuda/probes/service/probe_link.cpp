#include <deque>
#include <filesystem>
#include <optional>
#include <utility>

#include "backend/cuda/probes/refusal.hpp"
#include "backend/cuda/probes/service/helper_service.hpp"
#include "backend/cuda/probes/service/loaded_code.hpp"
#include "backend/cuda/probes/service/module_facts.hpp"
#include "backend/cuda/toolkit/toolkit.hpp"
#include "backend/elf_file.hpp"
#include "backend/labelled_text.hpp"
#include "backend/probe_service.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "mi/commands.hpp"
#include "mi/parser.hpp"

namespace gpudap::backend {
namespace probes {
namespace {

using ModuleReader = std::string (*)(const Cubin&, const mi::Value&);

/// Some commands ask about the debugger's copy of a module, which is in their `file`. The result is null for the rest.
ModuleReader reader_for(std::string_view action) {
    if (action == "prove") return answer_proof_question;
    if (action == "describe") return describe_function;
    if (action == "find-hold") return describe_entry_hold;
    if (action == "references") return list_references;
    return action == "declarations" ? list_declarations : nullptr;
}

/// Answers must keep their order, so the debugger gets a command in place of each of ours, and ours is answered in its
/// turn.
class ProbeLink final : public link::Link, private link::Link::Listener {
public:
    ProbeLink(EventLoop& loop, std::unique_ptr<link::Link> inner, SearchPlaces places, std::string debugger_path)
        : loop_(loop), inner_(std::move(inner)), places_(std::move(places)), debugger_path_(std::move(debugger_path)) {}

    void start(link::Link::Listener& listener) override {
        listener_ = &listener;
        inner_->start(*this);
    }

    void send(mi::Token first_token, std::span<const link::Request> requests) override {
        const auto is_ours = [](const link::Request& each) {
            return each.command.text().starts_with(probe_command_opening);
        };
        if (std::ranges::none_of(requests, is_ours)) {
            inner_->send(first_token, requests);
            return;
        }
        std::vector<link::Request> passed(requests.begin(), requests.end());
        for (std::size_t index = 0; index < passed.size(); ++index) {
            if (is_ours(passed[index]))
                passed[index].command = take_command(first_token + index, passed[index].command.text());
        }
        inner_->send(first_token, passed);
    }

    void hold_program_output(bool held) override {
        if (service_) service_->hold_log(held);
        inner_->hold_program_output(held);
    }
    void close() override { inner_->close(); }
    bool shares_files() const override { return inner_->shares_files(); }
    bool has_pending_interrupt() const override { return inner_->has_pending_interrupt(); }

private:
    struct OwnCommand {
        mi::Token token = 0;
        std::string action;
        mi::Value fields;
        /// These are the fields of the answer, or for `start` those of its record.
        std::string answer;
        /// Through a pipe, the debugger prints a module's file.
        std::string file_in_hex;
    };

    /// The result is the command for the debugger.
    mi::Command take_command(mi::Token token, std::string_view text) {
        text.remove_prefix(probe_command_opening.size());
        const std::size_t space = std::min(text.find(' '), text.size());
        OwnCommand& own = unanswered_.emplace_back(
            OwnCommand{token, std::string(text.substr(0, space)), fields_in(mi::trim(text.substr(space)))});
        if (own.action == "start") own.answer = start_helper(own.fields);
        if (const auto child = static_cast<int>(number_in(own.fields, "child")); child != 0 && service_) {
            service_->on_program_started(child);
            return mi::commands::console(fmt::format(R"(with language c -- set var {{char[{}]}}&{} = "{}")",
                                                     service_->memory_path().size() + 1, helper::invitation_variable,
                                                     service_->memory_path()));
        }
        if (own.action == "start" && service_) {
            const std::string users = places_.variable("LD_AUDIT");
            return mi::commands::console("set environment LD_AUDIT=" + service_->library_path() +
                                         (users.empty() ? "" : ":" + users));
        }
        if (reader_for(own.action) != nullptr && !shares_files())
            return mi::commands::console("shell od -An -v -tx1 -w4096 " + shell_quote(own.fields["file"].text()));
        if (service_) own.answer = ask_service(own);
        return mi::commands::set("confirm off");
    }

    // With no probes, the helper still patches modules and sees what is freed.
    std::string start_helper(const mi::Value& options) {
        try {
            if (!options["without-helper"].view().empty()) refuse("{}", options["without-helper"].view());
            const std::string ptxas = find_tool("ptxas");
            const std::string nvlink = std::filesystem::path(ptxas).replace_filename("nvlink");
            service_.emplace(loop_, BuildTools{ptxas, nvlink},
                             [this](const std::string& line) { listener_->on_line(line); });
            if (!options["without-probes"].view().empty()) refuse("{}", options["without-probes"].view());
            if (ptxas.empty())
                refuse("there is no ptxas {}. Install the CUDA Toolkit's compiler to have the GPU test it",
                       cuda_places);
            return spell_fields({{"helper", mi::quote("yes")}});
        } catch (const Error& error) {
            return spell_fields({{"without-helper", mi::quote(error.what())}});
        }
    }

    /// The debugger can read what its own toolkit has built.
    std::string find_tool(const std::string& name) const {
        const std::string beside_debugger = std::filesystem::path(debugger_path_).replace_filename(name);
        return is_executable(beside_debugger) ? beside_debugger : find_cuda_tool(name, places_).value_or("");
    }

    std::string ask_service(const OwnCommand& own) {
        HelperService& service = *service_;  // NOLINT(bugprone-unchecked-optional-access): the caller has checked.
        if (own.action == "request") {
            service.set_requests(mi::read_each(own.fields["requests"], read_request),
                                 number_in(own.fields, "breakpoints") != 0, number_in(own.fields, "numbers") != 0);
        } else if (own.action == "arm") {
            service.set_armed_sites(mi::read_each(
                own.fields["sites"], [](const mi::Value& site) { return site.number<std::size_t>().value_or(0); }));
        } else if (own.action == "launch") {
            return spell_fields({{"number", spell_number(service.launch_number().value_or(0))},
                                 {"helper", spell_number(service.has_helper_started() ? 1 : 0)}});
        } else if (own.action == "locate") {
            return locate(service, own.fields);
        } else if (own.action == "monitor") {
            return set_monitoring(service, own.fields);
        } else if (own.action == "ask-buffer") {
            return spell_fields(
                {{"unused",
                  spell_number(service.was_allocated_since_launch(number_in(own.fields, "buffer")) ? 1 : 0)}});
        } else if (own.action == "name-range") {
            return spell_fields({{"range", spell_range(service.by_buffer(read_range(own.fields["range"])))}});
        }
        return {};
    }

    static std::string set_monitoring(HelperService& service, const mi::Value& wanted) {
        const auto read_watch = [](const mi::Value& each) {
            return AlarmReader::WantedWatch{static_cast<int>(number_in(each, "id")), read_range(each["range"]),
                                            static_cast<std::uint32_t>(number_in(each, "accesses"))};
        };
        service.alarms().set_wanted(static_cast<std::uint32_t>(number_in(wanted, "kinds")),
                                    mi::read_each(wanted["watches"], read_watch));
        std::vector<std::string> addresses;
        for (const std::uint64_t address : service.addresses_of_watch_tables())
            addresses.push_back(spell_number(address));
        return spell_fields({{"running", spell_number(service.monitoring_of_launch())},
                             {"table", mi::quote(addresses.empty() ? "" : mi::to_hex(service.watch_table()))},
                             {"addresses", spell_list(addresses)}});
    }

    static std::string locate(const HelperService& service, const mi::Value& question) {
        ElfFile file(question["file"].text());
        const Elf64_Shdr names = file.section(".strtab").value_or(Elf64_Shdr{});
        std::vector<std::string> found;
        for (const Probe& probe : service.probes_in(file.bytes(names.sh_offset, names.sh_size),
                                                    function_of_section(question["section"].text()))) {
            found.push_back(spell_tuple({{"site", spell_number(probe.site)},
                                         {"request", spell_number(probe.request)},
                                         {"breakpoint", spell_number(probe.breakpoint_address)},
                                         {"start", spell_number(probe.start)},
                                         {"gate", spell_number(probe.gate)},
                                         {"end", spell_number(probe.end)}}));
        }
        return spell_fields({{"probes", spell_list(found)}});
    }

    void answer(const OwnCommand& own) {
        if (own.action == "start")
            listener_->on_line(fmt::format(R"(=probes-ready,reads-modules="yes",{}{})",
                                           service_ ? R"(holds="yes",)" : "", own.answer));
        if (own.action == "allow-halts" && service_) service_->allow_halts();
        if (reader_for(own.action) == nullptr) {
            listener_->on_line(fmt::format("{}^done{}{}", own.token, own.answer.empty() ? "" : ",", own.answer));
            return;
        }
        const auto work = [&](const os::ForkedWork::Report& report) {
            std::string cubin;
            for (std::size_t at = 0; at + 3 <= own.file_in_hex.size(); at += 3)
                cubin += static_cast<char>(mi::to_number<unsigned>(own.file_in_hex.substr(at + 1, 2), 16).value_or(0));
            if (shares_files()) cubin = read_file(own.fields["file"].text()).value_or("");
            report(reader_for(own.action)(Cubin(std::move(cubin)), own.fields));
        };
        is_reading_module_ = true;
        module_reading_ =
            std::make_unique<os::ForkedWork>(loop_, work, [this, token = own.token](const std::string& fields) {
                // This callback belongs to the work, which the next line may replace.
                next_turn_.start(std::chrono::milliseconds(0), [this, token, fields] {
                    is_reading_module_ = false;
                    listener_->on_line(fmt::format("{}^done{}{}", token, fields.empty() ? "" : ",", fields));
                    while (!is_reading_module_ && !held_lines_.empty()) {
                        const std::string line = std::move(held_lines_.front());
                        held_lines_.pop_front();
                        on_line(line);
                    }
                });
            });
    }

    /// The result says whether the line was part of the answer to one of our commands.
    bool take_answer(std::string_view line) {
        if (unanswered_.empty()) return false;
        if (reader_for(unanswered_.front().action) != nullptr && !shares_files() && line.starts_with(' ')) {
            unanswered_.front().file_in_hex += line;
            return true;
        }
        const std::optional<mi::Token> token = mi::answered_token(mi::parse_line(line));
        // The channel makes up for an answer that the debugger has passed over.
        while (token && !unanswered_.empty() && unanswered_.front().token < *token) unanswered_.pop_front();
        if (unanswered_.empty() || unanswered_.front().token != token) return false;
        const OwnCommand own = std::move(unanswered_.front());
        unanswered_.pop_front();
        answer(own);
        return true;
    }

    void on_line(std::string_view line) override {
        if (is_reading_module_) held_lines_.emplace_back(line);
        if (is_reading_module_ || take_answer(line)) return;
        if (!service_) {
            listener_->on_line(line);
            return;
        }
        if (line.starts_with("=thread-group-started"))
            service_->on_program_started(mi::to_number<int>(text_between(line, "pid=\"", "\"")).value_or(0));
        if (line.starts_with("*stopped")) service_->on_halt();
        if (line.starts_with("=thread-group-exited")) service_->on_program_ended();
        listener_->on_line(with_helper_named(line, '"' + service_->library_path() + '"'));
    }

    /// The library's path is only a number.
    static std::string with_helper_named(std::string_view line, const std::string& quoted_path) {
        std::string text(line);
        for (std::size_t at = 0; (at = text.find(quoted_path, at)) != std::string::npos;)
            text.replace(at, quoted_path.size(), R"("gpu-dap-helper")");
        return text;
    }

    void on_program_output(std::string_view bytes) override { listener_->on_program_output(bytes); }
    void on_notice(std::string_view text) override { listener_->on_notice(text); }
    void on_stalled(const link::Stall& stall) override { listener_->on_stalled(stall); }
    void on_silent_step() override { listener_->on_silent_step(); }
    void on_step_ignores_interrupt() override { listener_->on_step_ignores_interrupt(); }
    void on_closed(std::string_view reason) override {
        // A program that has been let go must not wait for gates or builds.
        if (service_) service_->set_requests({}, false, false);
        if (service_) service_->set_armed_sites({});
        if (service_) service_->alarms().set_wanted(0, {});
        service_.reset();
        module_reading_.reset();
        next_turn_.cancel();
        listener_->on_closed(reason);
    }

    EventLoop& loop_;
    std::unique_ptr<link::Link> inner_;
    SearchPlaces places_;
    std::string debugger_path_;
    link::Link::Listener* listener_ = nullptr;
    std::optional<HelperService> service_;
    std::deque<OwnCommand> unanswered_;
    std::unique_ptr<os::ForkedWork> module_reading_;
    Timer next_turn_{loop_};
    bool is_reading_module_ = false;
    std::deque<std::string> held_lines_;
};

}  // namespace
}  // namespace probes

std::unique_ptr<link::Link> with_probe_service(EventLoop& loop, std::unique_ptr<link::Link> inner, SearchPlaces places,
                                               std::string debugger_path) {
    return std::make_unique<probes::ProbeLink>(loop, std::move(inner), std::move(places), std::move(debugger_path));
}

}  // namespace gpudap::backend
