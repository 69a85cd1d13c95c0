#include "store/search.h"

#include <iterator>
#include <sstream>
#include <string_view>

#include "model/warning.h"

namespace libsadapt {
namespace {

// The plain letter of each code from U+00C0 and from U+1E00, or a dot.
constexpr std::string_view kLatin =
    "aaaaaa.ceeeeiiiidnooooo.ouuuuy..aaaaaa.ceeeeiiiidnooooo.ouuuuy.yaaaaaaccccccccddddeeeeee"
    "eeeegggggggghhhhiiiiiiiiii..jjkk.llllllllllnnnnnn...oooooo..rrrrrrssssssssttttttuuuuuuuu"
    "uuuuwwyyyzzzzzz.................................oo.............uu......................."
    ".....aaiioouuuuuuuuuu.aaaa....ggkkoooo..j...gg..nnaa..ooaaaaeeeeiiiioooorrrruuuusstt..hh";
constexpr std::string_view kMoreLatin =
    "aabbbbbbccddddddddddeeeeeeeeeeffgghhhhhhhhhhiiiikkkkkkllllllllmmmmmmnnnnnnnnoooooooopppp"
    "rrrrrrrrssssssssssttttttttuuuuuuuuuuvvvvwwwwwwwwwwxxxxyyzzzzzzhtwy......aaaaaaaaaaaaaaaa"
    "aaaaaaaaeeeeeeeeeeeeeeeeiiiioooooooooooooooooooooooouuuuuuuuuuuuuuyyyyyyyy";
constexpr std::u32string_view kAccented = U"ΆΈΉΊΌΎΏάέήίόύώϊϋΐΰςё",
                              kUnaccented = U"αεηιουωαεηιουωιυιυσе";

}  // namespace

std::string folded(std::string text) {
  std::string plain;
  for (size_t at = 0, size; at < text.size(); at += size) {
    const unsigned char lead = text[at];
    size = std::min<size_t>(lead < 0xC0   ? 1
                            : lead < 0xE0 ? 2
                            : lead < 0xF0 ? 3
                                          : 4,
                            text.size() - at);
    char32_t code = size == 1 ? lead : lead & 0x7F >> size;
    for (size_t i = 1; i < size; ++i) code = code << 6 | (text[at + i] & 63);
    const auto within = [&](char32_t first, char32_t last) {
      return code >= first && code <= last;
    };
    if (within('A', 'Z') || within(0xC6, 0xC6) || within(0x391, 0x3A9) || within(0x410, 0x42F))
      code += 32;
    if (within(0x401, 0x40F)) code += 80;
    if (code >= 0x80) {
      if (const size_t k = kAccented.find(code); k != kAccented.npos) code = kUnaccented[k];
      for (const auto& [first, letters] : {std::pair(0xC0u, kLatin), {0x1E00u, kMoreLatin}}) {
        if (code - first < letters.size() && letters[code - first] != '.')
          code = letters[code - first];
      }
    }
    if (code == U'ß') {
      plain += "ss";
    } else if (code < 0x80) {
      plain += code;
    } else if (size != 2) {
      plain.append(text, at, size);
    } else if (!within(0x300, 0x36F)) {  // An accent that is stored apart from its letter.
      plain += {char(0xC0 | code >> 6), char(0x80 | (code & 63))};
    }
  }
  return plain;
}

std::vector<std::string> words_of(const std::string& search) {
  std::istringstream words(folded(search));
  return {std::istream_iterator<std::string>(words), {}};
}

std::string titles_of(std::string names) {
  std::string titles;
  names = ' ' + names + ' ';
  const auto add = [&](const Caution& each) {
    if (names.find(' ' + std::string(each.name) + ' ') != names.npos)
      titles += each.title, titles += ' ';
  };
  for (const Caution& each : kWarnings) add(each);
  for (const Caution& each : kOtherWarnings) add(each);
  return titles;
}

}  // namespace libsadapt
