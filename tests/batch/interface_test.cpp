// Shapes, strides, statuses and planning of batches.
#include "tests/batch/members.hpp"

namespace eigentile::test {
namespace {

using Shape = std::vector<Index>;

class Batches : public BackendTest {
 protected:
  /// The members of a view of `stored`, which may be on a GPU.
  template <class T>
  static Members read(BatchView<const T> view, const Matrix<T>& stored) {
    const Matrix<T> host = stored.to(Device::host());
    view.first.data = host.data() + (view.first.data - stored.data());
    Members members;
    for (Index k = 0; k < view.count(); ++k) {
      members.push_back(generate(view.first.rows, view.first.cols, [&](Index i, Index j) {
        return view.first.conjugated ? std::conj(Number(view[k](i, j))) : Number(view[k](i, j));
      }));
    }
    return members;
  }
};
ON_EVERY_BACKEND(Batches);

TEST_P(Batches, ResultsKeepTheLeadingDimensions) {
  const Members members = random_members<double>(6, 5, 3);
  const auto result = svd(stack<double>(members, device(), {2, 1, 3}));
  EXPECT_EQ(result.u.shape(), (Shape{2, 1, 3}));
  EXPECT_EQ((Shape{result.u.rows(), result.u.cols(), result.s.rows(), result.vh.rows()}),
            (Shape{5, 5, 3, 3}));
  EXPECT_EQ(result.s.device(), device());
  EXPECT_TRUE(valid(members, result));
}

TEST_P(Batches, AnyStridesGiveWhatAPackedCopyGives) {
  using T = std::complex<double>;
  const Matrix<T> stored = narrow<T>(random<T>(4096, 1), device());
  const auto view = [&](Index offset, Index row_stride, Index col_stride, std::vector<Axis> axes) {
    return BatchView<const T>{{stored.data() + offset, 4, 3, row_stride, col_stride, device()},
                              std::move(axes)};
  };
  for (const BatchView<const T>& a : {
           view(0, 1, 4, {{7, 0}}),                    // one matrix, many times
           view(0, 3, 1, {{3, 12}, {5, 36}}),          // permuted axes
           view(4095, -1, -4, {{2, -600}, {9, -12}}),  // all reversed
           view(0, 20, 80, {{20, 1}}),                 // members interleaved
           view(0, 2, 100, {{4, 1000}}).adjoint(),     // far apart, and conjugated
           view(0, 1, 4,
                {{2, 13}, {2, 999}, {2, 31}, {3, 0}, {2, 401}, {2, 77}}),  // too many axes for a kernel
       }) {
    const Members members = read(a, stored);
    for (const Execution& execution : {Execution{}, in_chunks_of(5)}) {
      const auto result = qr(a, QrMode::reduced, execution);
      EXPECT_EQ(result.q.shape(), a.shape());
      EXPECT_TRUE(valid(members, result));
    }
  }
}

TEST_P(Batches, ReadOneTriangleAndGiveASubset) {
  using T = std::complex<float>;
  const Members members = random_members<T>(4, 9, 9, true);
  Members upper;
  for (const Dense& a : members) {
    upper.push_back(generate(9, 9, [&](Index i, Index j) {
      return i > j ? NAN : (i == j ? Number(a(i, i).real(), NAN) : a(i, j));
    }));
  }
  const auto result = eigh(stack<T>(upper, device()), {Triangle::upper, Range{2, 5}});
  EXPECT_EQ(result.vectors.cols(), 3);
  EXPECT_TRUE(valid(members, result));
  EXPECT_TRUE(
      close(unstack(result.values)[3], block(widen(eigvalsh(narrow<T>(members[3]))), {2, 5}, {0, 1}), 1e-4));
}

TEST_P(Batches, ABadMemberIsNamedAndSparesTheOthers) {
  Members members = random_members<float>(6, 8, 8, true);
  members[4](5, 2) = NAN;
  members[5](7, 0) = INFINITY;
  const Batch<float> a = stack<float>(members, device(), {2, 3});
  const auto expect_only_the_last_two_fail = [&](const auto& call) {
    try {
      call(nullptr);
      ADD_FAILURE() << "nothing was thrown";
    } catch (const NonFiniteInput& error) {
      EXPECT_EQ(error.member(), 4);
      EXPECT_NE(std::string(error.what()).find("member 4, at [1, 1],"), std::string::npos) << error.what();
    }
    Statuses statuses;
    const Members results = unstack(call(&statuses));
    using enum Status;
    EXPECT_EQ(statuses, (Statuses{ok, ok, ok, ok, non_finite, non_finite}));
    for (std::size_t k = 0; k < 6; ++k) EXPECT_EQ(std::isnan(norm(results[k])), k >= 4);
  };
  expect_only_the_last_two_fail([&](Statuses* statuses) { return eigh(a, {}, {}, statuses).vectors; });
  expect_only_the_last_two_fail([&](Statuses* statuses) { return svdvals(a, {}, statuses); });
  expect_only_the_last_two_fail([&](Statuses* statuses) { return qr(a, QrMode::r, {}, statuses).r; });
  expect_only_the_last_two_fail([&](Statuses* statuses) { return eig(a, {}, statuses).values; });
  const Batch<float> good = stack<float>(random_members<float>(6, 8, 8), device(), {2, 3});
  expect_only_the_last_two_fail([&](Statuses* statuses) { return lstsq(good, a, {}, {}, statuses).x; });
}

TEST_P(Batches, OneMemberHasAStatusToo) {
  const Matrix<double> bad = narrow<double>(Dense{{1, 2}, {NAN, 1}}, device());
  Statuses statuses;
  EXPECT_TRUE(
      std::isnan(widen(eigvalsh(BatchView<double>{bad.view()}, {}, {}, &statuses).elements())[1].real()));
  EXPECT_EQ(statuses, Statuses{Status::non_finite});
  EXPECT_TRUE(throws<NonFiniteInput>("the input contains NaN", [&] { eigh(BatchView<double>{bad.view()}); }));
}

TEST_P(Batches, LeastSquaresGiveRanksAndResiduals) {
  const Dense deficient{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {0, 0, 0}};
  const Dense full{{2, 0, 0}, {0, 4, 0}, {0, 0, 8}, {0, 0, 0}};
  const Dense sides{{2, 0, 0}, {0, 4, 0}, {0, 0, 8}, {3, 0, 5}};
  const auto result =
      lstsq(stack<double>({deficient, full}, device()), stack<double>({deficient, sides}, device()));
  EXPECT_EQ(to_vector(result.rank.elements()), (Shape{2, 3}));
  EXPECT_TRUE(close(unstack(result.x), {(1.0 / 6) * Dense{{5, 2, -1}, {2, 2, 2}, {-1, 2, 5}}, identity(3, 3)},
                    1e-13));
  EXPECT_TRUE(close(unstack(result.residuals)[1], Dense{{9}, {0}, {25}}, 1e-14));
  EXPECT_TRUE(close(unstack(result.singular_values)[1], Dense{{8}, {4}, {2}}, 1e-14));
}

TEST_P(Batches, AnIllConditionedFitIsRefined) {
  // A polynomial in whole numbers, plus a high difference, which is orthogonal to it.
  const Dense powers = generate(
      12, 7, [](Index i, Index j) { return std::pow(static_cast<double>(i + 10), static_cast<double>(j)); });
  const std::array difference{1, -11, 55, -165, 330, -462, 462, -330, 165, -55, 11, -1};
  const Dense ones = generate(7, 1, [](Index, Index) { return 1; });
  const Dense b = powers * ones - generate(12, 1, [&](Index i, Index) { return difference.at(i); });
  const auto result = lstsq(stack<double>({powers, powers}, device()), stack<double>({b, b}, device()),
                            {.rcond = 0}, in_chunks_of(1));
  EXPECT_TRUE(close(unstack(result.x), {ones, ones}, 1e-10));
}

TEST_P(Batches, EmptyBatchesAndEmptyMembers) {
  const auto none = qr(Batch<float>({1, 0, 2}, 4, 5, device()));
  EXPECT_EQ(none.q.shape(), (Shape{1, 0, 2}));
  EXPECT_EQ((Shape{none.q.rows(), none.q.cols(), none.r.rows(), none.r.cols()}), (Shape{4, 4, 4, 5}));
  EXPECT_TRUE(close(unstack(svd(Batch<double>({3}, 0, 2, device())).vh), Members(3, identity(2, 2)), 0));
  EXPECT_EQ(eig(Batch<double>({3}, 0, 0, device())).values.count(), 3);
  const Batch<double> a = stack<double>(random_members<double>(2, 3, 2), device());
  EXPECT_EQ(to_vector(lstsq(a, Batch<double>({2}, 3, 0, device())).rank.elements()), (Shape{2, 2}));
}

TEST_P(Batches, WrongShapesAreNamed) {
  const Batch<float> a({2, 3}, 4, 5, device());
  EXPECT_TRUE(throws<InvalidArgument>("4 x 5", [&] { eigh(a, {.triangle = Triangle::upper}); }));
  EXPECT_TRUE(
      throws<InvalidArgument>("[2, 3] and [6]", [&] { lstsq(a, Batch<float>({6}, 4, 1, device())); }));
  EXPECT_TRUE(throws<InvalidArgument>("-2", [&] { qr(BatchView<float>{a[0], {{-2, 0}}}); }));
  EXPECT_TRUE(throws<InvalidArgument>("null", [&] { qr(BatchView<float>{{nullptr, 2, 2}, {{2, 4}}}); }));
  EXPECT_TRUE(throws<OutOfMemory>(
      "", [&] { qr(BatchView<float>{a[0], {{Index{1} << 40, 0}, {Index{1} << 40, 0}}}); }));
}

TEST_P(Batches, CountsBeyondSixteenBits) {
  for (const Index count : {65'535, 65'536}) {
    const Dense entries =
        generate(4, count, [](Index i, Index k) { return i % 3 == 0 ? static_cast<double>(k) : 1; });
    const Dense values =
        widen(eigvalsh(Batch<double>(narrow<double>(entries, device()), {count}, 2, 2)).elements());
    EXPECT_TRUE(close(values,
                      generate(2, count, [](Index i, Index k) { return static_cast<double>(k + 2 * i - 1); }),
                      1e-15));
  }
}

TEST_P(Batches, AMemberBeyondThirtyTwoBitsIsNotForcedIntoAChunk) {
  const Matrix<float> one = narrow<float>(identity(1, 1), device());
  const BatchView<float> a{{one.data(), Index{1} << 31, 1, 0, 0, device()}, {{2, 0}}};
  EXPECT_TRUE(throws<InvalidArgument>("2147483648 x 1", [&] { qr(a, QrMode::r, in_chunks_of(1)); }));
}

TEST_P(Batches, TheSameInputGivesTheSameBits) {
  if (GetParam() == Backend::both) set_deterministic(true);
  const Batch<float> a = stack<float>(random_members<float>(40, 20, 20), device());
  const auto vectors = [&](const Execution& execution) {
    return to_vector(svd(a, SvdMode::full, execution).u.elements());
  };
  EXPECT_EQ(vectors({}), vectors({}));
  EXPECT_EQ(vectors(in_chunks_of(40)), vectors(in_chunks_of(3)));
}

using BatchPlans = SettingsTest;

TEST_F(BatchPlans, ManySmallMembersKeepEveryCoreBusyInLittleMemory) {
  set_gpus("none");
  const Batch<float> a = stack<float>(random_members<float>(2000, 12, 12, true));
  reset_peak_memory();
  const auto result = eigh(a);
  EXPECT_GE(last_report().cpu_tasks, 2 * cpu_budget());
  EXPECT_LT(memory_usage().peak - memory_usage().in_use, std::size_t{100'000} * (cpu_budget() + 1));
}

TEST_F(BatchPlans, LargeMembersTakeTheTiledAlgorithm) {
  set_gpus("none");
  Members members = random_members<float>(2, 620, 620, true);
  members[0](3, 1) = NAN;
  Statuses statuses;
  const auto result = eigh(stack<float>(members), {}, {}, &statuses);
  EXPECT_GT(last_report().stages.size(), 3U);
  EXPECT_EQ(statuses, (Statuses{Status::non_finite, Status::ok}));
  EXPECT_TRUE(valid_eigh(members[1], unstack(result.values)[1], unstack(result.vectors)[1], epsilon<float>));
}

TEST_F(BatchPlans, AHostBatchPassesThroughAGpuThatCannotHoldIt) {
  SKIP_WITHOUT_GPU();
  set_cpu_budget(0);
  release_cached_memory();
  set_gpu_memory_limit(std::size_t{12} << 20);
  const Dense member = random<double>(60, 2);
  const Batch<double> a = stack<double>(Members(16'000, member));
  const auto result = qr(a);
  EXPECT_GT(last_report().gpu_tasks, 3);
  EXPECT_TRUE(valid_qr(member, unstack(result.q).back(), unstack(result.r).back(), epsilon<double>));
}

TEST_F(BatchPlans, ACancelledBatchStopsAndTheNextCallWorks) {
  const Members members = random_members<double>(50, 10, 10, true);
  const std::stop_source source;
  source.request_stop();
  EXPECT_THROW(eigh(stack<double>(members), {}, {.stop = source.get_token()}), Cancelled);
  EXPECT_TRUE(valid(members, eigh(stack<double>(members))));
}

}  // namespace
}  // namespace eigentile::test
