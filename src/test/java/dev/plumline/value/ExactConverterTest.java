package dev.plumline.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExactConverterTest {
  @ParameterizedTest
  @CsvSource({
    // The modifiers are those of numeric(6,2) and varchar(2).
    "numeric, 393222, 1.2500, 1.251",
    "float4, -1, 3.14159274, 3.14159265",
    "float4, -1, 16777216, 16777217",
    "varchar, 6, ab, 'ab '",
    "date, -1, 2020-01-02 00:00:00, 2020-01-02 00:00:01",
    "timestamp, 3, 2020-01-02 03:04:05.678000, 2020-01-02 03:04:05.6781",
    "time, 0, 03:04:05.0, 03:04:05.5"
  })
  void refusesOnlyWhatItWouldChange(String type, int modifier, String kept, String changed)
      throws BadValueException {
    Probe probe = Probe.of(type, modifier, Probe.PLAIN);
    String stored = probe.text(kept);
    assertThat(probe.text(changed)).isNotNull();

    probe.converter().setExact(true);
    assertThat(probe.text(kept)).isEqualTo(stored);
    assertThatThrownBy(() -> probe.text(changed)).isInstanceOf(BadValueException.class);
  }
}
