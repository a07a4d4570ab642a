#include "policy/base64.h"

#include <gtest/gtest.h>

namespace policy {
namespace {

TEST(Base64, AgreesWithTheExamplesOfItsRfc) {
  const char* spellings[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (size_t size = 0; size < std::size(spellings); ++size) {
    const std::string bytes("foobar", size);
    EXPECT_EQ(toBase64(bytes), spellings[size]);
    EXPECT_EQ(fromBase64(spellings[size]), bytes);
  }
}

TEST(Base64, CarriesEveryByteOnOneLine) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) {
    bytes += static_cast<char>(byte);
    EXPECT_EQ(toBase64(bytes).size(), base64Size(bytes.size()));
    EXPECT_EQ(fromBase64(toBase64(bytes)), bytes);
  }
}

TEST(Base64, TakesNoSecondSpelling) {
  EXPECT_EQ(fromBase64("+/8="), "\xfb\xff");
  for (const char* text :
       {"+/8", "+/9=", "+/8==", "-_8=", "+/ 8=", "+/8=\n", "Zm9\xaf", "=", "+"}) {
    EXPECT_EQ(fromBase64(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace policy
