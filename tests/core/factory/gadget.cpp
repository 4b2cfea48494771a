#include "tests/core/factory/gadget.hpp"

#include "vega/plugin.hpp"

namespace {

class Widget final : public vega::test::Gadget {
 public:
  struct Params {
    int size = 2;
    void describe(vega::Schema& s) { s.field("size", size, "How large it is.").at_least(1); }
  };
  explicit Widget(Params params) : size_(params.size) {
    if (size_ == 13) throw vega::ParameterError("size", "that is unlucky");
  }
  [[nodiscard]] int size() const override { return size_; }

 private:
  int size_;
};

}  // namespace

#ifdef CALLS_WHAT_IS_ABSENT
extern "C" __attribute__((visibility("default"))) void absent_function();
#endif

VEGA_PLUGIN(registry) {
#ifdef CALLS_WHAT_IS_ABSENT
  absent_function();
#endif
  registry.add<vega::test::Gadget, Widget>("Widget", "For tests.", {"Doodad"});
}
