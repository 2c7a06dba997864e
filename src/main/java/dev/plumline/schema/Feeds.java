package dev.plumline.schema;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What an operator keeps for each feed, by the number that events have. The plan's feeds have the
 * first numbers, and the operator before it announces any others. A value is made on first use.
 */
public final class Feeds<T> {
  private final List<@Nullable Feed> feeds;
  private final List<@Nullable T> values = new ArrayList<>();
  private final Function<Feed, T> maker;

  public Feeds(Plan plan, Function<Feed, T> maker) {
    this.maker = maker;
    feeds = new ArrayList<>(plan.feeds());
    feeds.forEach(feed -> values.add(null));
  }

  /** Gives a number to a feed, in place of any that had it. */
  public void put(int number, Feed feed) {
    while (feeds.size() <= number) {
      feeds.add(null);
      values.add(null);
    }
    feeds.set(number, feed);
    values.set(number, null);
  }

  public T get(int number) {
    T value = values.get(number);
    if (value == null) {
      value = maker.apply(requireNonNull(feeds.get(number)));
      values.set(number, value);
    }
    return value;
  }
}
