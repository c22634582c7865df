SELECT
    customer_id,
    customer,
    region,
    min(order_date) AS first_order,
    max(order_date) AS last_order,
    count(order_id) AS orders,
    round(coalesce(sum(net_amount), 0), 2) AS lifetime_value
FROM customers
LEFT JOIN net_orders USING (customer_id)
GROUP BY customer_id, customer, region
ORDER BY lifetime_value DESC, customer_id
