// Structs that C++ makes hard to take apart. Each compiler builds this with warnings as errors. It
// prints the members and enumerators that Gantry saw, which odd_structs_test.cpp checks.

#include <gantry/gantry.hpp>

#include <array>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

// NOLINTBEGIN
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wparentheses"  // in what nvcc makes of a member pointer

struct Plain {
    int rows, columns;
    float weights[2];
};
struct Derived : Plain {};
struct Extended : Plain {
    char mark;
    alignas(2) char aligned;
    bool flag;
    const double* data;
};
struct Tag {};
struct Tagged : Tag {
    int rows;
};
struct TagTwice : Tag {
    Tag tag;
    int rows;
};
struct Small {
    short count = 7;
    char mark;
};
struct InTailPadding : Small {
    char tail;
};
struct TwoBases : Tag, Small {};
struct AnonymousUnion {
    int first;
    union {
        int whole;
        float part;
    };
    float last;
};
struct AnonymousStruct {
    struct {
        float x, y;
    };
    int last;
};
struct UnnamedType {
    int first;
    struct {
        float x;
    } inner;
};
struct AfterLongArray {
    char name[5000];
    union {
        int whole;
    };
};
struct BitFields {
    short first;
    unsigned low : 3;
    unsigned : 2;
    unsigned high : 9;
    float last;
};
enum Mode { slow, fast };
struct BitFieldsOnBase : Small {
    Mode mode : 2;
    unsigned char bits : 3;
    float last;
    Mode whole;
};
struct __attribute__((packed)) Packed {
    char mark;
    int count;
    short pair[2];
};
struct Qualified {
    float* __restrict__ data;
    const int fixed;
    mutable int cached;
};
struct Volatile {
    int first;
    volatile int changing;
};
struct Flexible {
    int count;
    float values[];
};
struct NoElements {
    int count;
    float values[0];
};
struct NoDefault {
    explicit NoDefault(int given) : value{given} {}
    int value;
};
struct NeedsValue {
    int first;
    NoDefault second;
    float third;
};
struct HasDefault {
    int first;
    NoDefault second{1};
};
struct HasDefaults {
    int first;
    NoDefault second[2]{NoDefault{1}, NoDefault{2}};
};
inline int shared_value = 0;
struct Reference {
    int first;
    int& second = shared_value;
};
struct Incomplete;
struct ConstReference {
    const Incomplete& incomplete;
    const int& number;
};
struct Greedy {
    Greedy() = default;
    template <class T>
    Greedy(T&& from) : value{from.only_some_types_have_this()} {}
    int value;
};
struct HoldsGreedy {
    int first;
    Greedy second;
    std::optional<int> last;
};
struct GreedyBase : Greedy {
    int last;
};
struct Undefined {
    Undefined();
    int value;
};
struct HoldsUndefined : Small {
    Undefined undefined;
};
template <class T>
struct Nested {
    Nested<Nested<T>>* deeper;
    std::pair<Incomplete, T>* pair;
    std::array<Incomplete, 2>* array;
    void (*call)(T);
    int Plain::* member;
};
struct Cycle {
    Cycle* next;
    Incomplete* other;
};
struct Overlapping {
    [[no_unique_address]] Tag tag;
    int count;
};
struct LikeTuple {
    int first;
    float second;
};
template <>
struct std::tuple_size<LikeTuple> : std::integral_constant<std::size_t, 5> {};
#define EIGHT(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7
#define SIXTY_FOUR EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h)
struct Many {
    char SIXTY_FOUR;
};
struct TooMany {
    char SIXTY_FOUR;
    int last;
};
struct Large {
    float table[100'000];
    int last;
};
struct Owning {
    std::string name;
};
class Private {
public:
    Private(int rows, float scale) : rows_{rows}, scale_{scale} {}
    float product() const { return static_cast<float>(rows_) * scale_; }

private:
    int rows_;
    float scale_;
};
template struct gantry::Members<Private, &Private::rows_, &Private::scale_>;

namespace {

/// "0:4:rows" for each of the last six members, and "?" for one that was not found.
template <class T>
void print(const char* name) {
    const auto list = gantry::detail::argument_type<T*>.element->members();
    std::printf("%s%s", name, list.reading == decltype(list.reading)::done ? "" : " unread");
    for (const auto& member :
         list.members.last(list.members.size() < 6 ? list.members.size() : 6)) {
        std::string mention = member.mention;
        mention.erase(mention.find_last_not_of(")]") + 1);
        if (member.offset == member.nowhere) {
            std::printf(" ?");
        } else {
            std::printf(" %zu:%zu:%s", member.offset, member.type->size,
                        mention.c_str() + (mention.find_last_of(".:") + 1));
        }
    }
    for (const auto& member : list.probed) {
        if (member.bits != 0) {
            std::printf(" bits %zu+%zu", member.first_bit, member.bits);
        }
    }
    std::printf("\n");
}

enum Narrow { no, yes };
enum class Flag : bool { off, on };
enum class Letter : char { space = ' ', at = '@', none = -1 };
enum class Opaque : unsigned long long;
template <class, int>
struct Holder {
    enum Kind { first = 2, large = 1 << 30 };
};

template <class Enum>
void print_enum() {
    std::printf("enum %s\n", gantry::detail::argument_type<Enum>.enumerators());
}

}  // namespace

int main() {
#define PRINT(type) print<type>(#type)
    PRINT(Plain);
    PRINT(Derived);
    PRINT(Extended);
    PRINT(Tagged);
    PRINT(TagTwice);
    PRINT(InTailPadding);
    PRINT(TwoBases);
    PRINT(AnonymousUnion);
    PRINT(AnonymousStruct);
    PRINT(UnnamedType);
    PRINT(AfterLongArray);
    PRINT(BitFields);
    PRINT(BitFieldsOnBase);
    PRINT(Packed);
    PRINT(Qualified);
    PRINT(Volatile);
    PRINT(Flexible);
    PRINT(NoElements);
    PRINT(NoDefault);
    PRINT(NeedsValue);
    PRINT(HasDefault);
    PRINT(HasDefaults);
    PRINT(Reference);
    PRINT(ConstReference);
    PRINT(HoldsGreedy);
    PRINT(GreedyBase);
    PRINT(HoldsUndefined);
    PRINT(Nested<int>);
    PRINT(Cycle);
    PRINT(Overlapping);
    PRINT(LikeTuple);
    PRINT(Many);
    PRINT(TooMany);
    PRINT(Large);
    PRINT(Owning);
    PRINT(Private);
    enum class Local { here = 7 };
    print_enum<Narrow>();
    print_enum<Flag>();
    print_enum<Letter>();
    print_enum<Opaque>();
    print_enum<Holder<int, 2>::Kind>();
    print_enum<Local>();
}
// NOLINTEND
