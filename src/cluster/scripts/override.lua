-- Sets an operator's override. Ids follow the clock, so they still increase after a flush.
write_override(math.max(now, get_number('order_id') + 1), ARGV[1], tonumber(ARGV[2]))
return 1
