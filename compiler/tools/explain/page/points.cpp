#include "tools/explain/page/points.hpp"

#include "tools/random.hpp"

namespace hlsc::page {
namespace {

/// It depends on the point alone, so every schedule sees the same input.
Value made_up_value(Type type, const Key& point) {
    Random random(0);
    for (const char32_t part : point) random = Random(random.bits() + part);
    return random_value(type, DataKind::Picture, random);
}

} // namespace

Points::Points(const Pipeline& pipeline, const Arguments& arguments) : pipeline_(pipeline) {
    for (size_t i = 0; i < arguments.size(); ++i)
        if (pipeline.parameters[i].kind == Parameter::Kind::Input)
            inputs_[pipeline.parameters[i].func] = &arguments[i].buffer;
}

PointId Points::find(FuncId func, Point point) {
    Key key(1, func);
    key.append(point.begin(), point.end());
    const auto [found, is_new] = ids_.try_emplace(key, static_cast<PointId>(records_.size()));
    if (!is_new) return found->second;

    records_.push_back({values_.size()});
    values_.resize(values_.size() + pipeline_.funcs[func].types.size());
    table_.push_back(static_cast<int32_t>(func));
    table_.insert(table_.end(), point.begin(), point.end());
    if (const auto input = inputs_.find(func); input != inputs_.end()) {
        const Array& array = *input->second;
        values_.back() =
            array.data != nullptr && contains(array.region, point) ? array.get(point) : made_up_value(array.type, key);
    }
    return found->second;
}

void Points::keep(PointId point, BufferId buffer, const Key& slot) {
    ++records_[point].copies;
    const auto [held, was_empty] = buffers_[buffer].try_emplace(slot, point);
    if (!was_empty) release(std::exchange(held->second, point));
}

std::optional<PointId> Points::kept_at(BufferId buffer, const Key& slot) {
    const auto held = buffers_[buffer].find(slot);
    return held == buffers_[buffer].end() ? std::nullopt : std::optional(held->second);
}

void Points::free(BufferId buffer) {
    for (const auto& [slot, point] : std::exchange(buffers_[buffer], {})) release(point);
}

void Points::release(PointId point) {
    if (--records_[point].copies == 0) lost_.push_back(point);
}

} // namespace hlsc::page
