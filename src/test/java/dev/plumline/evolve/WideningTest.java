package dev.plumline.evolve;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WideningTest {
  private static final List<String> TYPES =
      List.of(
          ("smallint;integer;bigint;numeric(4,0);numeric(10,0);numeric(6,2);numeric(1000,990);numeric;real;double precision;"
                  + "character(3);character varying(2);character varying(9);text;boolean;date;timestamp(3) with time zone;"
                  + "timestamp without time zone;time(0) without time zone;interval;bit(3);bit(5);bit varying;jsonb;json;"
                  + "uuid;bytea;inet;cidr;integer[];numeric(6,2)[];text[]")
              .split(";", -1));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          smallint | integer | integer
          bigint | smallint | bigint
          integer | numeric(9,0) | integer
          integer | numeric(10,0) | numeric(10,0)
          bigint | numeric(6,2) | numeric(21,2)
          numeric(6,2) | numeric(12,4) | numeric(12,4)
          numeric(12,2) | numeric(6,4) | numeric(14,4)
          numeric(12,2) | integer | numeric(12,2)
          numeric(1000,990) | bigint | numeric
          real | double precision | double precision
          double precision | real | double precision
          integer | real | double precision
          bigint | double precision | numeric
          character varying(8) | character varying(30) | character varying(30)
          character varying(30) | character(8) | character varying(30)
          character(2) | character(3) | character(3)
          character(2) | character varying(3) | character varying(3)
          character varying(8) | text | text
          date | timestamp(3) without time zone | timestamp(3) without time zone
          timestamp(0) with time zone | date | timestamp(0) with time zone
          timestamp(3) with time zone | timestamp without time zone | timestamp with time zone
          timestamp(6) with time zone | timestamp with time zone | timestamp(6) with time zone
          time(0) without time zone | time(3) without time zone | time(3) without time zone
          time without time zone | interval | interval
          bit(3) | bit(5) | bit varying(5)
          json | jsonb | json
          integer[] | bigint[] | bigint[]
          character varying(2)[] | character varying(5)[] | character varying(5)[]
          integer[] | uuid[] | text[]
          integer | integer[] | text
          integer | uuid | text
          boolean | smallint | text
          text | integer[] | text
          """)
  void joinsTwoTypes(String have, String want, String both) {
    assertThat(Widening.join(have, want)).isEqualTo(both);
  }

  @Test
  void replayedShapeWidensNoFurther() {
    for (String have : TYPES) {
      for (String want : TYPES) {
        String both = Widening.join(have, want);
        assertThat(Widening.join(both, want)).as("%s, %s", have, want).isEqualTo(both);
        assertThat(Widening.join(both, have)).as("%s, %s", have, want).isEqualTo(both);
      }
    }
  }
}
