// Brown-style word classes by the exchange algorithm (Kneser and Ney 1993): each word in turn moves
// to the class that gives a class bigram model the highest likelihood.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vsm {

// Word w is next to words[offsets[w]] ... words[offsets[w + 1] - 1], so many times each.
struct Neighbours {
  const int64_t* offsets;
  const int32_t* words;
  const int64_t* counts;
};

class Exchange {
 public:
  // The arrays must outlive it. It changes `classes` in place.
  Exchange(Neighbours after, Neighbours before, std::span<int32_t> classes, int n_classes);

  int64_t n_words() const { return classes_.size(); }

  // Returns how many of the words moved. No class is left empty.
  int64_t improve(std::span<const int64_t> words);

 private:
  struct Link {
    int32_t to_class;
    int64_t count;
  };

  // A word's bigrams by the other word's class, apart from those with itself.
  struct Profile {
    std::vector<Link> after, before;
    int64_t with_itself, as_first, as_second;
  };

  void describe(int32_t word, Profile& profile);
  void count_in(const Profile& profile, int32_t in_class, int sign);
  int32_t best_class(const Profile& profile, int32_t present);
  double gain(int64_t count, int64_t added) const {
    return x_log_x(count + added) - x_log_x(count);
  }
  double x_log_x(int64_t x) const;

  Neighbours after_, before_;
  std::span<int32_t> classes_;
  size_t n_classes_;
  std::vector<int64_t> pairs_, transposed_, as_first_, as_second_, sizes_, scratch_;
  std::vector<double> small_x_log_x_, gains_;
};

}  // namespace vsm
