-- In a partition: the limits whose names hash here, and each worker's reservations of them.

local RESERVED, SHARES = prefix .. 'reserved', prefix .. 'shares'

-- RESERVED sums each limit's reservations, so a call's work doesn't grow with the fleet.
local function reserve(worker, wants)
  local before = read('HGET', SHARES, worker)
  local old, new, grants, names = before and cmsgpack.unpack(before) or {}, {}, {}, {}
  local has_changed = false
  for name in pairs(wants) do names[#names + 1] = name end
  for name in pairs(old) do
    if not wants[name] then names[#names + 1] = name end
  end
  local all_spent, totals = hash_values(prefix .. 'spent', names), hash_values(RESERVED, names)
  for i, name in ipairs(names) do
    local taken, rivals = string.match(totals[i] or '0 0', '(%d+) (%d+)')
    taken, rivals = taken - (old[name] or 0), rivals - (old[name] and 1 or 0)
    if wants[name] then
      local amount, limit, spent = wants[name][1], wants[name][2], all_spent[i] or '0'
      local granted = math.max(0, math.min(amount, limit - spent - taken))
      grants[name] = { whole(granted), spent, rivals }
      local held = math.max(granted, wants[name][3])
      if amount > 0 then new[name], taken, rivals = held, taken + held, rivals + 1 end
    end
    if new[name] ~= old[name] then
      has_changed = true
      set_field(RESERVED, name, rivals > 0 and whole(taken) .. ' ' .. rivals)
    end
  end
  if has_changed then set_field(SHARES, worker, next(new) ~= nil and cmsgpack.pack(new)) end
  return grants
end

function op.reserve(args)
  return reserve(caller, args.wants)
end
