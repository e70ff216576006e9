// Counts the words of some made-up pages. It has a leak, a slow page, and many allocations that it could do without.
#include <cstdio>
#include <map>
#include <sstream>
#include <string>

using Counts = std::map<std::string, int>;

struct Summary {
    size_t distinct_words;
    char title[120];
};

static std::string make_page(int number) {
    std::string page;
    for (int i = 0; i < (number == 70 ? 200000 : 10000); i++)
        page += "a-rather-long-word-" + std::to_string(i * 7919L % 1000) + " ";
    return page;
}

__attribute__((noinline)) Counts count_words(const std::string &page) {
    Counts counts;
    std::istringstream words(page);
    for (std::string word; words >> word;)
        counts[word]++;
    return counts;
}

__attribute__((noinline)) Summary *summarize(int number) {
    auto *summary = new Summary{count_words(make_page(number)).size(), {}};
    snprintf(summary->title, sizeof summary->title, "page %d", number);
    return summary;
}

int main() {
    size_t total = 0;
    for (int number = 0; number < 100; number++) {
        Summary *summary = summarize(number);
        total += summary->distinct_words;
        if (number % 10 != 0)
            delete summary;
    }
    return total == 0;
}
