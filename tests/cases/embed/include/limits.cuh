constexpr int most = 100;
