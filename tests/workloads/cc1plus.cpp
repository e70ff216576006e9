#include <algorithm>
#include <map>
#include <utility>
#include <vector>
template <int N> struct Key {
    int v;
    bool operator<(Key o) const {
        return v < o.v;
    }
};
template <int N> int work(int n) {
    std::map<Key<N>, std::vector<Key<N>>> m;
    for (int i = 0; i < n; i++)
        m[{i % 7}].push_back({i * N});
    for (auto &e : m)
        std::sort(e.second.begin(), e.second.end());
    return int(m.size());
}
template <int... N> int all(int n, std::integer_sequence<int, N...>) {
    return (work<N>(n) + ...);
}
int main(int argc, char **) {
    return all(argc, std::make_integer_sequence<int, 5>{});
}
