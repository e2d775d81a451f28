#include "cli/setup/qt_kit.hpp"

#include <utility>
#include <vector>

#include "mi/text.hpp"

namespace gpudap::cli {
namespace {

constexpr const char* our_qt_id = "gpu-dap";
constexpr const char* kit_id_key = "PE.Profile.Id";
/// This is "LLDB DAP", the one kind of debugger to which Qt Creator passes the working folder and the environment.
constexpr const char* dap_engine_type = "1024";

pugi::xml_node member_of(pugi::xml_node map, const char* key) {
    return map.find_child_by_attribute("key", key);
}

/// The result is the member, which is now empty.
pugi::xml_node reset_member(pugi::xml_node map, const char* key, const char* element, const char* type) {
    pugi::xml_node member = member_of(map, key);
    if (!member) member = map.append_child(element);
    member.remove_children();
    member.remove_attributes();
    member.append_attribute("type") = type;
    member.append_attribute("key") = key;
    return member;
}

void set_member(pugi::xml_node map, const char* key, const char* value, const char* type = "QString") {
    reset_member(map, key, "value", type).text() = value;
}

/// Qt Creator stores a list as the variables NAME.0, NAME.1 and so on, and NAME.Count.
class NumberedList {
public:
    NumberedList(const XmlFile& file, std::string name, const char* id_key)
        : root_(file.root()), name_(std::move(name)), id_key_(id_key) {
        const std::optional<std::size_t> count = mi::to_number<std::size_t>(variable("Count").child_value("value"));
        if (!count) file.reject("it has no " + name_ + ".Count");
        while (items_.size() < count.value_or(0)) {
            const std::string number = std::to_string(items_.size());
            items_.push_back(variable(number).child("valuemap"));
            if (!items_.back()) file.reject("it has no " + name_ + "." + number);
        }
    }

    pugi::xml_node variable(const std::string& suffix) const {
        const std::string wanted = name_ + "." + suffix;
        return root_.find_child([&wanted](pugi::xml_node data) { return data.child_value("variable") == wanted; });
    }
    pugi::xml_node first() const { return items_.empty() ? pugi::xml_node() : items_.front(); }
    pugi::xml_node find(const std::string& id) const {
        for (const pugi::xml_node item : items_) {
            if (member_of(item, id_key_).child_value() == id) return item;
        }
        return {};
    }

    /// `model` may be null.
    pugi::xml_node add(const char* id, pugi::xml_node model) {
        pugi::xml_node data = root_.insert_child_before("data", variable("Count"));
        data.append_child("variable");
        pugi::xml_node item = model.empty() ? data.append_child("valuemap") : data.append_copy(model);
        if (model.empty()) item.append_attribute("type") = "QVariantMap";
        set_member(item, id_key_, id);
        items_.push_back(item);
        renumber();
        return item;
    }

    void remove(const std::string& id) {
        const pugi::xml_node item = find(id);
        std::erase(items_, item);
        root_.remove_child(item.parent());
        renumber();
    }

private:
    void renumber() const {
        for (std::size_t index = 0; index < items_.size(); ++index)
            items_[index].parent().child("variable").text() = (name_ + "." + std::to_string(index)).c_str();
        variable("Count").child("value").text() = items_.size();
    }

    pugi::xml_node root_;
    std::string name_;
    const char* id_key_;
    std::vector<pugi::xml_node> items_;
};

void register_debugger(const XmlFile& file, const std::string& adapter_path) {
    NumberedList debuggers(file, "DebuggerItem", "Id");
    pugi::xml_node entry = debuggers.find(our_qt_id);
    if (!entry) {
        entry = debuggers.add(our_qt_id, {});
        if (const pugi::xml_node abis = member_of(debuggers.first(), "Abis")) entry.append_copy(abis);
        set_member(entry, "AutoDetected", "false", "bool");
        set_member(entry, "DisplayName", "gpu-dap");
    }
    set_member(entry, "Binary", adapter_path.c_str());
    set_member(entry, "EngineType", dap_engine_type, "int");
    // Given no version, Qt Creator would run the binary to find its kind, and find none.
    set_member(entry, "Version", "16.0.0");
}

void register_kit(const XmlFile& file) {
    NumberedList kits(file, "Profile", kit_id_key);
    pugi::xml_node kit = kits.find(our_qt_id);
    if (!kit) {
        const pugi::xml_node usual = kits.find(kits.variable("Default").child_value("value"));
        kit = kits.add(our_qt_id, usual.empty() ? kits.first() : usual);
        set_member(kit, "PE.Profile.Name", qt_kit_name);
        // Otherwise Qt Creator would take the kit for one whose installer has gone, and remove it.
        for (const char* key : {"PE.Profile.AutoDetected", "PE.Profile.SDK"}) set_member(kit, key, "false", "bool");
        for (const char* key :
             {"PE.Profile.AutoDetectionSource", "PE.Profile.FileSystemFriendlyName", "PE.Profile.StickyInfo"})
            kit.remove_child(member_of(kit, key));
        // Later versions say the same with these two, where 0 is a kit that the user made.
        if (!member_of(kit, "DetectionSource.type").empty()) {
            set_member(kit, "DetectionSource.type", "0", "int");
            set_member(kit, "DetectionSource.id", "");
        }
    }
    pugi::xml_node data = member_of(kit, "PE.Profile.Data");
    if (!data) data = reset_member(kit, "PE.Profile.Data", "valuemap", "QVariantMap");
    set_member(data, "Debugger.Information", our_qt_id);
}

}  // namespace

void add_qt_kit(XmlFile& debuggers, XmlFile& kits, const std::string& adapter_path) {
    register_debugger(debuggers, adapter_path);
    register_kit(kits);
}

void remove_qt_kit(XmlFile& debuggers, XmlFile& kits) {
    NumberedList(debuggers, "DebuggerItem", "Id").remove(our_qt_id);
    NumberedList list(kits, "Profile", kit_id_key);
    list.remove(our_qt_id);
    pugi::xml_text usual = list.variable("Default").child("value").text();
    if (usual.get() == std::string(our_qt_id)) usual = member_of(list.first(), kit_id_key).child_value();
}

}  // namespace gpudap::cli
