-- The prelude of every script. KEYS are one breaker's state hash and nodes hash. Times are
-- milliseconds on the server's clock, the only clock whose readings are stored.
local FORMAT = '1'
local NODE_TIMEOUT_MS = 10000
local STATE_EXPIRY_MS = 86400000
local state_key, nodes_key = KEYS[1], KEYS[2]

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local state, fields = {}, redis.call('HGETALL', state_key)
for i = 1, #fields, 2 do
  state[fields[i]] = fields[i + 1]
end
if state.format and state.format ~= FORMAT then
  return redis.error_reply('FORMAT this breaker is stored in format ' .. state.format ..
    ', and this version of halfopen reads format ' .. FORMAT)
end

local function get_number(field)
  return tonumber(state[field]) or 0
end

local function write_state(changes)
  local arguments = { 'format', FORMAT }
  for field, value in pairs(changes) do
    state[field] = value
    arguments[#arguments + 1] = field
    arguments[#arguments + 1] = value
  end
  redis.call('HSET', state_key, unpack(arguments))
end

-- Returns the override's id, kind and remaining time (-1 if unlimited). An expired one is 'over'.
local function get_override()
  local deadline = get_number('order_ends')
  if deadline > 0 and deadline <= now then
    return { get_number('order_id'), 'over', -1 }
  end
  return { get_number('order_id'), state.order or 'over', deadline > 0 and deadline - now or -1 }
end

-- An active override must outlive every node. Otherwise the state expires after the last node.
local function renew_expiry()
  local kind = get_override()[2]
  if kind == 'open' or kind == 'closed' then
    redis.call('PERSIST', state_key)
  else
    redis.call('PEXPIRE', state_key, STATE_EXPIRY_MS)
  end
end

local function write_override(id, kind, remaining)
  write_state({ order_id = id, order = kind, order_ends = remaining >= 0 and now + remaining or 0 })
  renew_expiry()
end

local function compute_age(node_record)
  return math.abs(now - (tonumber(string.match(node_record, '^%d+')) or 0))
end
