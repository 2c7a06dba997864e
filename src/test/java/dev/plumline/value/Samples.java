package dev.plumline.value;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Seeded texts for each type, good and bad, from templates: {@code <a|b>} is a choice, {@code #} a
 * digit and {@code %} a hex digit.
 */
public final class Samples {
  private static final Pattern CHOICE = Pattern.compile("<([^<>]*)>");

  private static final String WHOLE =
      "<|| ><||-|+><#|0#|####|#####|3276#|214748364#|922337203685477580#|##x|><|| >";
  private static final String DECIMAL =
      "<<||-|+><|#|###|9999#|######|####################><||.|.#|.##5|.995|.#########><||||e#|E-#|e+##|e-7#|e1##|e>|NaN|0|-0|0.00|1..2>";
  private static final String FLOAT =
      "<" + DECIMAL + "|#.#e<|-><3#|4#|30#|32#>|<|->Infinity|3.4028235e38|1.7976931348623157e308>";
  private static final String TEXT =
      "<|a|A|é|合|😀|\\|\"|'| |\t|\n|,|{|NULL><|a|b|合| ><|a| ><|| |   |z>";
  private static final String DAY =
      "<19##|20##|20##|0###|1####|2000|2024>-<0#|1<0|1|2>|02|#>-<0#|1#|2#|3<0|1>>";
  private static final String DATE =
      "<"
          + DAY
          + "|"
          + DAY
          + "|19##/<1|2|11>/1#|20##0#1#|<Jan|february|Sept> <#|2#>, 19##|1# <Mar|OCT> 20##|1#-Dec-19##|19##-Jul-0#|12/2#/20##|20##.<0|1|3>##>";
  private static final String CLOCK =
      "<<0#|1#|2#|#>:<0#|5#|60><|:0#|:5#|:5#.#|:59.9995|:00.###5|:1#.######|:1#.#########>|24:00:00|0#:30 <AM|pm> >";
  private static final String OFFSET =
      "<Z|+0#|-1#|+05:30|-0330| +0#|+01:02:03| UTC| PST| cest| UTC+3>";
  private static final String TIMESTAMP =
      "<" + DATE + " " + CLOCK + "|" + DAY + "<T| >" + CLOCK + "|" + DATE + ">";
  private static final String MOMENT =
      "<|-infinity|infinity|epoch|0044-03-15 12:00:00 BC|4714-11-2# BC|29427<6|7>-12-31 12:00:00|Thu Feb 29 12:34:56 2024|20240229T123456|J245####>";
  private static final String CHANGE = "2024-<03-31|10-27|03-10|11-03> 0<1|2|3>:<00|30>:00";
  private static final String INTERVAL =
      "<<|@ ><|# years |-# year |#.5 y ><|## mons |-# mon |#.25 months ><|# days |-## d |#.5 weeks ><|0#:1#|-##:0#:3#.####|#.5 hours|# min # s|### ms|# h ago>"
          + "|P<|#Y|-#Y><|#M><#D|#W><|T#H|T-#M#.##S>|#-1#|# 0#:00:0#|##|1 mon|30 days|720:00:00|# parsecs|P0001-02-03T04:05:06>";
  private static final String SCALAR =
      "<1|1.0|-#e#|#.##|true|false|\"a\"|\"\\u00e9\"|\"é\"|\"\\ud83d\\ude00\"|\"\\ud83d\"|\"\\u0000\"|\"\\\\u0000\"|01|1e999999|tru|\"\t\"|\"\\x\">";
  private static final String JSON =
      "<"
          + SCALAR
          + "|[]|{}|["
          + SCALAR
          + "<|, null|,>]|{\"<a|b|aa>\": "
          + SCALAR
          + ",\n\"<a|b>\":<1|[1]|{}>}<|| |x>>";
  private static final String IP =
      "<<#|1##|2##|10>.<#|0>.<0|#><.0|.#|.2##|><||/8|/2#|/3#>|<::|::%|%%%%::|2001:db8::%:0:0|%:0:0:%:0:0:0:%|::ffff:1.2.3.#|1::2::3|%:%:%><||/##|/12#>>";

  private Samples() {}

  /** A template for each column type. */
  public static Map<String, String> templates() {
    Map<String, String> all = new LinkedHashMap<>();
    put(all, WHOLE, "smallint", "integer", "bigint");
    put(all, DECIMAL, "numeric", "numeric(8,2)", "numeric(5,0)", "numeric(3,3)");
    put(all, FLOAT, "real", "double precision");
    put(all, "<<|-|$|-$><#|####|#,###><.#|.##|.##5>|($#.##)|$#,###,###|x>", "money");
    put(all, "<| ><t|TRUE|tr|f|False|y|yes|n|NO|on|of|off|o|1|0|2|truth|><| >", "boolean");
    put(all, TEXT, "text", "varchar(3)", "char(3)", "name");
    put(all, "<" + DATE + "|" + DATE + " BC|" + TIMESTAMP + "|" + MOMENT + ">", "date");
    put(all, "<" + CLOCK + "|" + CLOCK + OFFSET + "|0#1#2#|allballs>", "time", "time(3)");
    put(all, CLOCK + OFFSET, "timetz", "timetz(0)");
    put(
        all,
        "<" + TIMESTAMP + "|" + TIMESTAMP + "|" + MOMENT + ">",
        "timestamp",
        "timestamp(3)",
        "timestamp(0)");
    put(
        all,
        "<"
            + DAY
            + " "
            + CLOCK
            + OFFSET
            + "|"
            + CHANGE
            + "<|| America/New_York>|<199#|202#>-0#-1# "
            + CLOCK
            + "|infinity>",
        "timestamptz",
        "timestamptz(2)");
    put(all, INTERVAL, "interval", "interval(1)", "interval year", "interval day to minute");
    put(all, "<<||b><0|1><0|1><0|1><|0|1|1|10|2>|x%|X%%|>", "bit(4)", "varbit(5)", "varbit");
    put(all, "<\\x<|00|%%|%%%%|0000|%% %%|%|zz>|<|a|é|\\\\|\\00#|\\37#|\\400|\\><|b>>", "bytea");
    put(
        all,
        "<%%%%%%%%-%%%%-%%%%-%%%%-%%%%%%%%%%%<%|%||%%|g>|<|{>0000<|->0000000000000000000000000AB<0|1><|}>>",
        "uuid");
    put(all, JSON, "json", "jsonb");
    put(all, IP, "inet", "cidr");
    put(
        all,
        "<08<:00:2b:01:02:|-00-2B-01-02-|002b:0102|00.2b01.02|002b0102>%%|%:%:%:%:%:%|08:00:2b>",
        "macaddr");
    put(all, "<sad|ok|happy>", "mood");
    put(
        all,
        "<<|||[0:1]=>{<#|NULL| 0# |\"#\"|x|><|,#|,null>}|{}|{{#,#},{#,#}}|{{#},{#}}|{#,{#}}|{#}x|{#>",
        "integer[]");
    put(
        all,
        "{<a|\"\"|\"NULL\"|NULL|a b |\"a,\\\"b\"|\\\\|合合合合|\"{\"><|,a|,\" \">}",
        "text[]",
        "varchar(3)[]");
    put(all, "{<#.##5|NaN|####><|,#>}", "numeric(5,2)[]");
    put(all, "{\"<2024-02-2# 1#:00:00|infinity>\"}", "timestamptz[]");
    put(all, "{<#|\"[#]\"|\"{\\\"a\\\": #}\"|\"null\"|NULL|x>}", "jsonb[]");
    return all;
  }

  private static void put(Map<String, String> all, String template, String... types) {
    Stream.of(types).forEach(type -> all.put(type, template));
  }

  public static String expand(String template, Random random) {
    String text = template;
    while (text.contains("<")) {
      text =
          CHOICE
              .matcher(text)
              .replaceAll(
                  choice -> {
                    String[] options = choice.group(1).split("\\|", -1);
                    return Matcher.quoteReplacement(options[random.nextInt(options.length)]);
                  });
    }
    StringBuilder filled = new StringBuilder();
    text.chars()
        .forEach(
            c ->
                filled.append(
                    c == '#' || c == '%'
                        ? Character.forDigit(random.nextInt(c == '#' ? 10 : 16), 16)
                        : (char) c));
    return filled.toString();
  }
}
