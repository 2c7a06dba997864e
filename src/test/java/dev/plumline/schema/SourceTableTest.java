package dev.plumline.schema;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceTableTest {
  @ParameterizedTest
  @CsvSource({
    "cdc.s.t_1, t_., db.s.t_2, true",
    "cdc.s.t_1, t_1, db.s.t_2, false",
    "cdc.s.t_1, s.t_1, old.s.t_1, true",
    "cdc.s.t_1, db.s.t_1, old.s.t_1, false",
    "cdc.s.t_1, cdc.s.t_., db.s.t_2, true",
    "cdc.s.t_1, cdc.s.t_1, db.s.t_2, false",
    "cdc.s.t_1, cdc.(s.t_1|z.u), db.z.u, true",
    "all, all, db.s.t_2, true"
  })
  void fromRulesAnotherTableOutOnlyIfItCannotMatchIt(
      String topic, String from, String other, boolean may) {
    assertThat(new SourceTable(topic, "db", "s", "t_1").mayShare(from, other)).isEqualTo(may);
  }
}
