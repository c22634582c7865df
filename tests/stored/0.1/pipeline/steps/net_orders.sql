WITH refunds AS (
    SELECT order_id, sum(refund) AS refunded FROM returns GROUP BY order_id
)
SELECT order_id, order_date, customer_id, status, amount - coalesce(refunded, 0) AS net_amount
FROM orders
LEFT JOIN refunds USING (order_id)
ORDER BY order_id
