#include "catalog/operators.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "format/operator_rows.h"
#include "format/operator_writer.h"
#include "model/operators.h"
#include "written.h"

namespace warpsight {
namespace {

// Between semicolons: a tensor such as "float[2, 3]", with its strides after a colon; a scalar; a list; or "None".
std::vector<Argument> arguments_of(std::string_view call) {
  std::vector<Argument> arguments;
  Int position = 0;
  for (const std::string_view piece : split(call, ';')) {
    const std::string_view item = trim(piece);
    const size_t open = item.find('['), colon = std::min(item.find(':'), item.size());
    const ArgumentWords words = item == "None"                   ? ArgumentWords{}
                                : open == std::string_view::npos ? ArgumentWords{"Scalar", "", "", item}
                                : open == 0                      ? ArgumentWords{"ScalarList", "", "", item}
                                            : ArgumentWords{item.substr(0, open), item.substr(open, colon - open),
                                                            item.substr(std::min(colon + 1, item.size()))};
    add_argument(words, position++, arguments);
  }
  return arguments;
}

struct Case {
  const char* name;
  const char* call;
  Int flops, bytes;
};

void check(std::initializer_list<Case> cases) {
  for (const Case& each : cases) {
    const catalog::OperatorCost cost = catalog::operator_cost(text("aten::{}", each.name), arguments_of(each.call));
    EXPECT_EQ(cost.flops, each.flops) << each.name << ": " << each.call;
    EXPECT_EQ(cost.bytes, each.bytes) << each.name << ": " << each.call;
  }
}

// clang-format off
TEST(Operators, Products) {
  check({
      {"mm", "float[2, 3]; float[3, 5]", 60, 4 * (6 + 15 + 10)},
      {"mm", "float[2, 3]; float[3, 5]; float[2, 5]", 60, 4 * (6 + 15 + 10)},
      {"addmm", "half[5]; half[2, 3]; half[3, 5]; 1; 1", 60, 2 * (5 + 6 + 15 + 10)},
      {"bmm", "double[7, 2, 3]; double[7, 3, 5]", 420, 8 * 7 * 31},
      {"baddbmm", "float[7, 2, 5]:[0, 5, 1]; float[7, 2, 3]; float[7, 3, 5]", 420, 4 * (10 + 7 * 31)},
      {"matmul", "float[4, 1, 2, 3]; float[7, 3, 5]", 28 * 60, 4 * (24 + 105 + 280)},
      {"mv", "float[2, 3]; float[3]", 12, 4 * (6 + 3 + 2)},
      {"dot", "float[3]; float[3]", 6, 4 * 7},
      {"linear", "float[4, 2, 3]; float[5, 3]; float[5]", 240, 4 * (24 + 15 + 5 + 40)},
      {"_scaled_mm", "float8_e4m3fn[2, 3]; float8_e4m3fn[3, 5]; float[]; float[]; None; None; 15", 60, 21 + 8 + 20},
  });
}

TEST(Operators, Convolutions) {
  check({
      // 4 x 4 positions in each of 2 images meet 6 * 3 * 3 * 3 weights.
      {"convolution", "float[2, 3, 8, 8]; float[6, 3, 3, 3]; float[6]; [2, 2]; [1, 1]; [1, 1]; False; [0, 0]; 1",
       2 * 32 * 162, 4 * (384 + 162 + 6 + 192)},
      // Dilated by 2, the kernel spans 5 and leaves 4 x 4.
      {"cudnn_convolution", "half[1, 4, 8, 8]; half[4, 1, 3, 3]; [0, 0]; [1, 1]; [2, 2]; 4", 2 * 16 * 36, 2 * (256 + 36 + 64)},
      {"conv1d", "float[3, 10]; float[2, 3, 3]; None; [1]; [0]; [1]; 1", 2 * 8 * 18, 4 * (30 + 18 + 16)},
      {"convolution", "float[1, 4, 5, 5]; float[4, 3, 2, 2]; None; [2, 2]; [0, 0]; [1, 1]; True; [0, 0]; 2",
       2 * 25 * 48, 4 * (100 + 48 + 600)},
      {"convolution_backward", "float[2, 6, 4, 4]; float[2, 3, 8, 8]; float[6, 3, 3, 3]; [6]; [2, 2]; [1, 1]; [1, 1]; "
       "False; [0, 0]; 1; [True, True, True]", 4 * 32 * 162, 4 * (192 + 2 * (384 + 162) + 6)},
      {"convolution_backward", "float[2, 6, 4, 4]; float[2, 3, 8, 8]; float[6, 3, 3, 3]; [6]; [2, 2]; [1, 1]; [1, 1]; "
       "False; [0, 0]; 1; [False, True, False]", 2 * 32 * 162, 4 * (192 + 384 + 162)},
  });
}

TEST(Operators, Attention) {
  check({
      // 6 heads of 4 queries and 5 keys make 120 pairs.
      {"_scaled_dot_product_flash_attention", "half[2, 3, 4, 8]; half[2, 3, 5, 8]; half[2, 3, 5, 8]; 0.; False",
       120 * 4 * 8, 2 * (2 * 192 + 2 * 240)},
      // 4 heads share one of keys, and each has 15 pairs under the mask.
      {"_flash_attention_forward", "half[1, 5, 4, 8]; half[1, 5, 1, 8]; half[1, 5, 1, 8]; None; None; 5; 5; 0.; True",
       60 * 4 * 8, 2 * (2 * 160 + 2 * 40)},
      {"_scaled_dot_product_flash_attention_for_cpu_backward", "float[1, 1, 4, 8]; float[1, 1, 4, 8]; float[1, 1, 4, 8]; "
       "float[1, 1, 4, 8]; float[1, 1, 4, 8]; float[1, 1, 4]; 0.; False", 16 * 10 * 8, 4 * (8 * 32 + 4)},
      {"_flash_attention_forward", "half[9, 4, 8]; half[9, 4, 8]; half[9, 4, 8]; int[3]; int[3]; 5; 5; 0.; False",
       kUnknown, 2 * 4 * 288 + 24},
      {"scaled_dot_product_attention", "half[1, 1, 4, 8]; half[1, 1, 4, 8]; half[1, 1, 4, 8]", kUnknown, 2 * 4 * 32},
  });
}

TEST(Operators, Streaming) {
  check({
      {"add", "half[4, 1]; float[5]; 1", 20, 8 + 20 + 80},
      {"mul", "half[10]; double[]", 10, 20 + 8 + 20},
      {"mul", "long[10]; double[]", 10, 80 + 8 + 40},
      {"div", "long[10]; long[10]", 10, 160 + 40},
      {"add_", "half[4, 5]; float[4, 5]:[0, 1]; 1", 20, 40 + 20 + 40},
      {"gt", "float[10]; 0", 10, 50},
      {"where", "bool[10]; half[10]; half[]", 0, 10 + 20 + 2 + 20},
      {"copy_", "half[10]; float[10]; False", 0, 60},
      {"fill_", "float[10]; 0", 0, 40},
      {"_to_copy", "float[10]; 5", 0, 60},
      {"sum", "float[4, 5, 6]; [0, -1]; False; None", 120, 4 * 125},
      {"sum", "bool[4, 5]; None", 20, 28},
      {"_softmax", "half[4, 5]; -1; False", 100, 80},
      {"native_layer_norm", "float[4, 5]; [5]; float[5]; float[5]; 1e-5", 140, 4 * 50},
      {"embedding", "float[1000, 8]; long[2, 3]; -1", 0, 48 + 2 * 6 * 32},
      {"embedding_dense_backward", "float[2, 3, 8]; long[2, 3]; 1000; -1; False", 48, 48 + 2 * 6 * 32},
      {"index_select", "float[10, 8]; 1; long[3]", 0, 24 + 2 * 120},
  });
}

TEST(Operators, UnknownWhereArgumentsDoNotTell) {
  check({
      {"mm", "[2, 3]", kUnknown, kUnknown},
      {"mm", "float[2, 3]; float[4, 5]", kUnknown, kUnknown},
      {"mm", "novel[2, 3]; novel[3, 5]", 60, kUnknown},
      {"mm", "complex64[2, 3]; complex64[3, 5]", kUnknown, 8 * 31},
      {"mm", "float[4000000000, 4000000]; float[4000000, 4000000000]", kUnknown, kUnknown},
      {"convolution", "float[2, 3, 8, 8]; float[6, 3, 3, 3]", kUnknown, kUnknown},
      {"conv2d", "float[2, 3, 8, 8]; float[6, 3, 3, 3]; None; [0, 0]; [1, 1]; [1, 1]", kUnknown, kUnknown},
      {"unheard_of", "float[2, 3]", kUnknown, kUnknown},
  });
  EXPECT_EQ(catalog::operator_cost("aten::sum", parse_inputs("float32[4, 5]")).bytes, kUnknown);
}
// clang-format on

TEST(Operators, ListsCountAllTheirMembers) {
  const std::vector<Argument> lists = parse_inputs("{float32[2], float32[3]}, {float32[2], float32[3]}");
  EXPECT_EQ(catalog::operator_cost("aten::_foreach_mul_", lists).bytes, 3 * 5 * 4);
  EXPECT_EQ(catalog::operator_cost("aten::cat", parse_inputs("{int8[1], int8[1], int8[1], 2 more}")).bytes, kUnknown);
}

TEST(Operators, EachDialectIsShownAlike) {
  const char* recorded = "bfloat16[8, 16], int64[], {float32[?], float32[2], float32[3], 70 more}";
  EXPECT_EQ(show_inputs(parse_inputs(recorded)), recorded);
  EXPECT_EQ(show_inputs(parse_inputs("BFloat16[8, 16], Scalar, long int, Int, TensorList[[1, 2], [3]]")),
            "bfloat16[8, 16], int64[], {[1, 2], [3]}");
  EXPECT_EQ(parse_inputs("[[2, 3], [], [4]]")[2].position, 2);
  EXPECT_TRUE(parse_inputs("12 bytes").empty());
}

Trace trace_of_calls(Int count, const std::function<std::string(Int)>& call_at) {
  return written(kChunkRows, [&](Writer& writer) {
    OperatorWriter operators;
    for (Int index = 0; index < count; ++index) {
      Range range{0, index, index + 1, writer.intern("op"), RangeKind::kOperator};
      const std::string call = call_at(index);
      operators.describe(writer, range, call, [&] {
        return OperatorWriter::Inputs{show_inputs(arguments_of(call)), arguments_of(call)};
      });
      writer.add(range);
    }
  });
}

TEST(Operators, AScalarThatKeepsChangingStopsMakingRows) {
  const Trace trace = trace_of_calls(1000, [](Int index) { return text("float[8]; 7; {}.5", index); });
  const Int rows = trace.row_count(OperatorRow::table());
  EXPECT_LT(rows, 20);
  EXPECT_EQ(operator_at(trace, 1).arguments[2].value, 1.5);
  const Operator last = operator_at(trace, rows - 1);
  EXPECT_EQ(last.arguments[1].value, 7);
  EXPECT_EQ(last.arguments[2].value, std::nullopt);
}

TEST(Operators, PastTheLimitAnOperatorKeepsItsText) {
  std::string scalars;
  for (size_t index = 1; index < kMostArguments; ++index) scalars += "; 1";
  const Int typed = kMostOperatorRows / static_cast<Int>(kMostArguments);
  const Trace trace = trace_of_calls(typed + 10, [&](Int index) { return text("float[{}]{}", index, scalars); });
  EXPECT_EQ(trace.row_count(ArgumentRow::table()), kMostOperatorRows);
  const Range last = *trace.scan<Range>({typed + 9, kForever});
  EXPECT_EQ(trace.string(last.detail), text("float32[{}]", last.start_ns));
  EXPECT_TRUE(operator_at(trace, last.operator_id).arguments.empty());
  EXPECT_EQ(trace.remarks().size(), 1);
}

}  // namespace
}  // namespace warpsight
