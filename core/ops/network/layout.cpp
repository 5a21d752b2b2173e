// Parses layouts, and rearranges shapes and tensors by them.
#include "core/ops/network/layout.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

bool isCapital(char letter) { return letter >= 'A' && letter <= 'Z'; }

[[noreturn]] void refuse(std::string_view text, std::string_view canonical) {
  fail(ErrorCode::Attribute, "the layout \"", text, "\" must arrange the axes ", canonical,
       ", with a size and a small letter for each block");
}

Tensor paddedWithZeros(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  Tensor padded = Tensor::zeros(tensor.dtype(), shape);
  copyElements(tensor, padded.view(tensor.shape(), padded.strides()));
  return padded;
}

}  // namespace

Layout::Layout(std::string_view text, std::string_view canonical) : text_(text), canonical_(canonical) {
  int64_t block = 0;
  for (const char letter : text) {
    if (letter >= '0' && letter <= '9') {
      block = block * 10 + (letter - '0');
      if (block == 0 || block > limits::kExtent) refuse(text, canonical);
      continue;
    }
    const char capital = block == 0 ? letter : static_cast<char>(letter - 'a' + 'A');
    const size_t place = canonical.find(capital);
    const bool once = std::count(text.begin(), text.end(), capital) == 1;
    if (!isCapital(capital) || place == std::string_view::npos || !once || axes_.size() == limits::kRank) {
      refuse(text, canonical);
    }
    axes_.push_back({place, block});
    block = 0;
  }
  for (const char letter : canonical) {
    if (letter != 'N' && letter != 'C' && text.find(letter) == std::string_view::npos) refuse(text, canonical);
  }
  if (block != 0) refuse(text, canonical);
}

Layout Layout::of(const Call& call, std::string_view attribute) {
  const std::string& text = call.text(attribute);
  return {text, call.op().findSpec(attribute)->fallback.text};
}

Layout Layout::withTrailingAxes(const Shape& stored) const {
  Layout extended = *this;
  if (text_.find('C') == std::string::npos) return extended;
  for (size_t i = axes_.size(); i < stored.size() && stored[i] != 0; ++i) {
    extended.axes_.push_back({canonical_.find('C'), stored[i]});
  }
  return extended;
}

bool Layout::isBlocked() const {
  return std::any_of(axes_.begin(), axes_.end(), [](const Axis& axis) { return axis.block != 0; });
}

int64_t Layout::blockSize(size_t place) const {
  int64_t size = 1;
  for (const Axis& axis : axes_) {
    if (axis.place == place && axis.block != 0) size = checkedMultiply(size, axis.block);
  }
  return size;
}

std::vector<int64_t> Layout::gatheringOrder() const {
  std::vector<int64_t> order;
  for (size_t place = 0; place < canonical_.size(); ++place) {
    for (const bool blocks : {false, true}) {
      for (size_t i = 0; i < axes_.size(); ++i) {
        if (axes_[i].place == place && (axes_[i].block != 0) == blocks) order.push_back(static_cast<int64_t>(i));
      }
    }
  }
  return order;
}

Shape Layout::canonicalShape(const Shape& stored) const {
  require(stored.size() == axes_.size(), "the layout ", text_, " is for a tensor of rank ", axes_.size(),
          ", but the shape is ", stored);
  Shape shape(canonical_.size(), 1);
  for (size_t i = 0; i < axes_.size(); ++i) {
    const auto [place, block] = axes_[i];
    require(block == 0 || extentsAgree(stored[i], block), "the layout ", text_, " needs the extent ", block,
            " on axis ", i, ", but the shape is ", stored);
    shape[place] = multiplyExtents(shape[place], block == 0 ? stored[i] : block);
  }
  checkShape(shape);
  return shape;
}

Shape Layout::storedShape(const Shape& canonical) const {
  checkShape(canonical);
  for (size_t place = 0; place < canonical_.size(); ++place) {
    require(text_.find(canonical_[place]) != std::string::npos || extentsAgree(canonical[place], 1), "the layout ",
            text_, " has no axis ", canonical_[place], " for the extent ", canonical[place]);
  }
  Shape shape;
  for (const auto [place, block] : axes_) {
    const int64_t whole = canonical[place];
    shape.push_back(block != 0 ? block : whole <= 0 ? whole : (whole - 1) / blockSize(place) + 1);
  }
  return shape;
}

Tensor Layout::toCanonical(const Tensor& stored) const {
  Shape shape = canonicalShape(stored.shape());
  Tensor gathered = stored.transposed(gatheringOrder());
  return gathered.shape() == shape ? gathered : gathered.reshaped(std::move(shape));
}

Tensor Layout::fromCanonical(const Tensor& canonical) const {
  const Shape stored = storedShape(canonical.shape());
  const std::vector<int64_t> order = gatheringOrder();
  const Tensor whole = paddedWithZeros(canonical, canonicalShape(stored));
  const Shape split = permuted(stored, order);
  return (whole.shape() == split ? whole : whole.reshaped(split)).transposed(inverseOrder(order));
}

}  // namespace relayscope
