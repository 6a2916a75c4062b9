#include "schedule/print.hpp"

#include "ir/print.hpp"
#include "schedule/nest.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

class SchedulePrinter {
public:
    SchedulePrinter(const Pipeline& pipeline, std::map<FuncId, std::string> reasons)
        : pipeline_(pipeline), reasons_(std::move(reasons)) {}

    std::string take_text() { return std::move(text_) + (chain_.empty() ? "" : ";"); }

    void add(const Directive& directive) {
        const std::string subject = directive.scalar ? expressions_.print(directive.scalar) : spell(directive.subject);
        const std::string call = call_source(directive);
        const bool is_let =
            syntax_of(directive.kind).topic == Topic::NewFunc && !spell(directive.result).ends_with(')');
        if (subject != chain_ || is_let) text_ += chain_.empty() ? "\n    " : ";\n    ";
        const bool is_about_it = subject != chain_ && !directive.scalar && directive.kind != DirectiveKind::Stage;
        if (const auto reason = reasons_.extract(is_about_it ? directive.subject.func : UINT32_MAX))
            text_ += fmt::format("// {}\n    ", reason.mapped());
        if (is_let) text_ += fmt::format("let {} = ", spell(directive.result));
        text_ += (subject != chain_ || is_let ? subject : "") + call;
        if (directive.kind == DirectiveKind::Specialize) specializations_[directive.result] = subject + call;
        chain_ = is_let || directive.kind == DirectiveKind::Estimate ? ";" : spell(directive.result);
    }

private:
    /// Asking for a wrapper or a specialization again gives the same one, so the call is its name.
    std::string spell(FuncRef ref) const {
        return ref.branch != 0 ? specializations_.at(ref)
                               : definition_name(pipeline_.funcs[ref.func], ref.definition());
    }

    std::string call_source(const Directive& directive) const {
        std::vector<std::string> arguments;
        for (const FuncRef func : directive.funcs) arguments.push_back(spell(func));
        for (const LoopName& loop : directive.loops) arguments.push_back(loop.name);
        for (const Expr value : directive.values) arguments.push_back(expressions_.print(value));
        if (directive.memory) arguments.emplace_back(memory_names[static_cast<int>(*directive.memory)]);
        return fmt::format(".{}({})", syntax_of(directive.kind).name, fmt::join(arguments, ", "));
    }

    const Pipeline& pipeline_;
    std::map<FuncId, std::string> reasons_; ///< that are yet to be printed
    ExprPrinter expressions_{[](Expr) { return std::string(); }};
    std::map<FuncRef, std::string> specializations_;
    std::string text_, chain_;
};

} // namespace

std::string schedule_source(const Pipeline& pipeline, const std::vector<Directive>& directives, Device device,
                            const std::map<FuncId, std::string>& reasons) {
    SchedulePrinter printer(pipeline, reasons);
    for (const Directive& directive : directives) printer.add(directive);
    return fmt::format("schedule {} for {} {{{}\n}}\n", pipeline.name, device == Device::Cuda ? "cuda" : "cpu",
                       printer.take_text());
}

} // namespace hlsc
