package dev.plumline.decode;

import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SortForm;
import java.util.List;

/** How each of a table's {@code order-by} values is written into a change's order. */
public final class OrderForms {
  private OrderForms() {}

  public static List<SortForm> of(Plan plan, Feed table) {
    if (table.spec().orderBy().isEmpty()) {
      return List.of();
    }
    List<Mapping.Order> order = new Mapping(plan, table).order;
    return order.stream()
        .map(Mapping.Order::slot)
        .map(
            slot ->
                slot == null ? SortForm.UNTYPED : SortForm.of(slot.column.type(), slot.converter))
        .toList();
  }
}
